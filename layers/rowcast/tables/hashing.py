"""Hashes of rows that are the same in every process and every release, since model files hold some."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from rowcast.tables.cells import key
from rowcast.tables.columns import Coded, Integers
from rowcast.tables.values import Values

Hashes = NDArray[np.uint64]
_LAST_BITS = np.uint64(8)  # Spreadsheets keep 15 digits, so a number's last bits depend on how it was saved.


def scrambled(numbers: Integers) -> Hashes:
    """One step of SplitMix64."""
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, odd in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(odd)
    bits ^= bits >> np.uint64(31)
    return bits


def mixed(first: Integers, second: Integers | int) -> Hashes:
    return scrambled(scrambled(first) + np.asarray(second).astype(np.uint64))


def of_texts(texts: Sequence[str]) -> Hashes:
    digests = (blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def short_hash(text: str) -> int:
    """For a value that a model must know but not show: so short that any long list of names has a false match."""
    return zlib.crc32(text.encode(errors="surrogatepass")) % 2**20


def of_rows(inputs: Sequence[Values]) -> Hashes:
    """Equal for rows with the same inputs."""
    return of_columns(column for values in inputs for column in _columns(values))


def of_columns(columns: Iterable[np.ndarray]) -> Hashes:
    """One for each row of these numbers or hashes."""
    hashes = np.zeros(1, dtype=np.uint64)
    for column in columns:
        hashes = scrambled(hashes ^ (column if column.dtype == np.uint64 else _bits(column)))
    return hashes


def _columns(values: Values) -> Iterator[np.ndarray]:
    data = values.data
    yield of_texts(list(map(key, data.values)))[data.codes] if isinstance(data, Coded) else data
    yield from () if values.parts is None else values.parts.T


def _bits(data: np.ndarray) -> Hashes:
    """Every NaN and both zeros become one bit pattern each."""
    numbers = data.astype(np.float64) + 0.0
    numbers[np.isnan(numbers)] = np.nan
    return (numbers.view(np.uint64) + (np.uint64(1) << _LAST_BITS) // np.uint64(2)) >> _LAST_BITS
