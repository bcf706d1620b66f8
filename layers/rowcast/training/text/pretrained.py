"""Getting a sentence encoder, from a folder or from the Hugging Face Hub. Only file names are ever sent."""

import hashlib
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from rowcast.errors import InputError, quoted
from rowcast.messages import Setting
from rowcast.model.sentence_encoder import SentenceEncoder

DEFAULT = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_CHECKSUMS = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_TOKENIZER = "tokenizer.json"
_GRAPHS = [
    f"{folder}{name}.onnx" for name in ("model_quantized", "model_quint8_avx2", "model") for folder in ("onnx/", "")
]
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w.-]+))?")
_QUANTISED_FROM_BYTES = 30 * 10**6
_MOST_BYTES = 600 * 10**6
_LAYER_OUTPUT = re.compile(r".*/layer\.\d+/output/LayerNorm/(Add_1|LayerNormalization)_output_0")

Downloading = Callable[[float], object]  # Told the share of a file that has come.


class Unavailable(Exception):
    """The encoder could not be downloaded this time."""


def load_encoder(name: str, downloading: Downloading = lambda _: None) -> SentenceEncoder:
    """`name` is a folder, or a repository as `owner/name` or `owner/name@revision`."""
    folder = Path(name).expanduser()
    if name != DEFAULT and folder.is_dir():
        find: Callable[[str], Path | None] = partial(_file_in, folder)
    elif named := _HUB_NAME.fullmatch(name):
        find = _Repository(named[1], named[2], downloading).file
    else:
        raise _unusable(name, "is no folder, and no name such as owner/model")
    tokenizer = find(_TOKENIZER)
    graph = tokenizer and next(filter(None, map(find, _GRAPHS)), None)
    if not tokenizer or not graph:
        raise _unusable(name, f"was not found with a {_TOKENIZER} and a model.onnx or onnx/model.onnx")
    if graph.stat().st_size > _MOST_BYTES:
        raise _unusable(name, f"is larger than {_MOST_BYTES / 1e6:.0f} MB")
    try:
        return SentenceEncoder(_prepared(graph), tokenizer.read_bytes())
    except (ValueError, DecodeError) as error:
        raise _unusable(name, "is damaged, or is no sentence encoder in a single ONNX file") from error


def _file_in(folder: Path, name: str) -> Path | None:
    return folder / name if (folder / name).is_file() else None


def _unusable(name: str, why: str) -> InputError:
    return InputError(
        f"The text model {quoted(name)} {why}. Name another, or train with ", Setting("text_model", "none"), "."
    )


def _prepared(path: Path) -> bytes:
    """In int8, with the last layer as its output and, where it can be found, one at two thirds of the depth.

    The last layer of a similarity model keeps the topic. The earlier one still has tone, negation and sentence form.
    """
    model = onnx.load_model_from_string(path.read_bytes())
    if any(map(onnx.external_data_helper.uses_external_data, model.graph.initializer)):
        raise ValueError("Its weights are in other files.")
    if path.stem == "model" and path.stat().st_size > _QUANTISED_FROM_BYTES:
        from onnxruntime.quantization import quantize_dynamic

        with tempfile.TemporaryDirectory() as scratch:
            # With seven bits, no sum overflows on processors that lack VNNI.
            quantize_dynamic(model, smaller := Path(scratch, path.name), per_channel=True, reduce_range=True)
            model = onnx.load_model_from_string(smaller.read_bytes())
    del model.graph.output[1:]
    if layers := [node.output[0] for node in model.graph.node if _LAYER_OUTPUT.fullmatch(node.output[0])]:
        earlier = layers[len(layers) * 2 // 3]
        model.graph.output.append(onnx.helper.make_tensor_value_info(earlier, onnx.TensorProto.FLOAT, None))
    return bytes(model.SerializeToString())


class _Repository:
    """Files are kept in the Hub's own cache. One at a pinned revision is read from there without asking."""

    def __init__(self, name: str, revision: str | None, downloading: Downloading) -> None:
        pinned = name == DEFAULT and revision is None
        self._name, self._revision, self._downloading = name, _REVISION if pinned else revision, downloading
        self._checksums = _CHECKSUMS if pinned else {}

    def file(self, name: str) -> Path | None:
        for again in (False, True):
            path = self._fetched(name, again)
            if name not in self._checksums:
                return path
            if path and hashlib.sha256(path.read_bytes()).hexdigest() == self._checksums[name]:
                return path
        raise Unavailable(f"{name} did not arrive with the right checksum")

    def _fetched(self, name: str, again: bool) -> Path | None:
        """None if the Hub has no such file for this user."""
        import huggingface_hub as hub

        token = False if self._checksums else None
        try:
            if hub.try_to_load_from_cache(self._name, name, revision=self._revision) is None:
                self._check_connection(name, token)
            options: dict[str, Any] = {"force_download": again, "token": token, "tqdm_class": self._bar()}
            return Path(hub.hf_hub_download(self._name, name, revision=self._revision, **options))
        except Exception as error:  # The client also passes on those of its HTTP library, of Xet and of the disk.
            if not self._checksums and _is_refusal(error):
                return None
            raise Unavailable("it could not be downloaded") from error

    def _check_connection(self, name: str, token: bool | None) -> None:
        """Raises at once where there is no network. The download would first retry for half a minute."""
        import huggingface_hub as hub

        with suppress(hub.errors.HfHubHTTPError):
            hub.get_hf_file_metadata(hub.hf_hub_url(self._name, name, revision=self._revision), token=token)

    def _bar(self) -> Any:
        from tqdm.auto import tqdm

        downloading = self._downloading

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, *arguments: Any, **options: Any) -> None:
                self._bytes = options.get("initial", 0)
                # Where the command line's own bar is showing, it has taken over standard error.
                super().__init__(*arguments, **options | {"disable": hasattr(sys.stderr, "rich_proxied_file") or None})

            def update(self, n: float = 1) -> None:
                super().update(n)
                self._bytes += n
                downloading(min(1, self._bytes / self.total) if self.total else 0)

        return Bar


def _is_refusal(error: BaseException | None) -> bool:
    """Whether the Hub said that there is no such file, or none for this user. The client may wrap what it said."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return error is not None and (status in (401, 403, 404) or _is_refusal(error.__cause__))


def copy_default(folder: str) -> None:
    """For machines with no network: puts the default encoder where `ROWCAST_TEXT_MODEL` can name it."""
    for name in _CHECKSUMS:
        path, target = _Repository(DEFAULT, None, lambda _: None).file(name), Path(folder, name)
        assert path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(path.read_bytes())


if __name__ == "__main__":
    copy_default(sys.argv[1])
