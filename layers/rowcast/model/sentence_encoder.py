"""A pretrained sentence encoder, run by ONNX Runtime.

Each text runs alone, unpadded and on one thread. The int8 graph scales its activations by what it is given, so in a
batch a text's embedding would depend on its neighbours. Texts are shared among the cores instead.
"""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from rowcast.features.base import Matrix
from rowcast.limits import REMEMBERED_TEXTS
from rowcast.model.runtime import cores, session_of

_HEAD_SHARE = 0.6  # Of the tokens that are read of a long text. The rest come from its end.
_LEAST_SHARED_TEXTS = 4


class SentenceEncoder:
    """`graph` maps token ids to one or more layers of token states, and `tokenizer` is a tokenizer.json."""

    def __init__(self, graph: bytes, tokenizer: bytes) -> None:
        from tokenizers import Tokenizer

        self.graph, self.tokenizer = graph, tokenizer
        try:
            self._session = session_of(graph, optimised=True)
            self._inputs = [one.name for one in self._session.get_inputs()]
            self._tokenizer = Tokenizer.from_str(tokenizer.decode()).compile()
            self.dimensions = len(self._embedding(b"Does it run?", 16))
        except Exception as error:  # The errors of ONNX Runtime share no narrower base.
            raise ValueError("This is no sentence encoder.") from error
        self._remembered: OrderedDict[tuple[bytes, int], np.ndarray] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return SentenceEncoder, (self.graph, self.tokenizer)

    def token_count(self, text: str) -> int:
        return len(self._ids(text.encode(errors="replace")))

    def embed(self, texts: Sequence[str], most_tokens: int) -> Matrix:
        """(texts, dimensions): each layer's mean state at length 1, side by side. An empty text's is 0."""
        encoded = [text.encode(errors="replace") for text in texts]
        keys = {text: (blake2b(text, digest_size=16).digest(), most_tokens) for text in encoded if text}
        with self._lock:
            found = {text: self._remembered[key] for text, key in keys.items() if key in self._remembered}
        new, embedding = [text for text in keys if text not in found], partial(self._embedding, most_tokens=most_tokens)
        if len(new) < _LEAST_SHARED_TEXTS:
            found |= zip(new, map(embedding, new), strict=True)
        else:
            with ThreadPoolExecutor(cores()) as pool:
                found |= zip(new, pool.map(embedding, new), strict=True)
        with self._lock:
            self._remembered.update((keys[text], found[text]) for text in new)
            while len(self._remembered) > REMEMBERED_TEXTS:
                self._remembered.popitem(last=False)
        found[b""] = np.zeros(self.dimensions)
        return np.array([found[text] for text in encoded], dtype=np.float32).reshape(-1, self.dimensions)

    def _ids(self, text: bytes) -> list[int]:
        return list(self._tokenizer.encode(text.decode(), padding=None, truncation=None).ids)

    def _embedding(self, text: bytes, most_tokens: int) -> np.ndarray:
        ids, head = self._ids(text) or [0], int(_HEAD_SHARE * most_tokens)
        given = np.array([ids if len(ids) <= most_tokens else ids[:head] + ids[head - most_tokens :]], dtype=np.int64)
        feed = {"input_ids": given, "attention_mask": np.ones_like(given), "token_type_ids": np.zeros_like(given)}
        layers = self._session.run(None, {name: feed[name] for name in self._inputs})
        means = [states.reshape(-1, states.shape[-1]).mean(axis=0, dtype=np.float32) for states in layers]
        return np.concatenate([mean / (np.linalg.norm(mean) or 1) for mean in means]).astype(np.float16)
