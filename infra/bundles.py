"""Lambda's zip bundles and the layer, built by pip with no Docker, on any operating system.

Every function's packages are installed once, for Lambda's platform, and each bundle links only those that it needs.
A folder is named for what went into it, so nothing is built twice.
"""

import compileall
import hashlib
import importlib.metadata
import os
import py_compile
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
CACHE = ROOT / "build" / "aws"
THIS_PYTHON = sys.version_info[:2]
_PLATFORMS = [f"manylinux_2_{glibc}_x86_64" for glibc in range(17, 35)] + ["manylinux2014_x86_64"]

_BASE = ["aws-lambda-powertools", "boto3", "numpy", "pydantic", "pynamodb"]
_HTTP = ["fastapi", "mangum", "pyjwt[crypto]"]
PACKAGES = {
    "scan": [*_BASE, "aws-xray-sdk", "chardet", "pyarrow", "python-calamine"],
    "select": [*_BASE, "aws-xray-sdk"],
    "control": [*_BASE, "aws-xray-sdk"],
    "authorise": [*_BASE, "pyjwt[crypto]"],
    "api": [*_BASE, *_HTTP],
    "classify": [*_BASE, *_HTTP, "duckdb", "onnx", "onnxruntime", "tokenizers"],
}
_SERVICES = {
    "cognito-idp",
    "dynamodb",
    "ec2",
    "ecs",
    "emr-serverless",
    "s3",
    "service-quotas",
    "stepfunctions",
    "sts",
    "xray",
}
_NEVER_LINKED = {"huggingface-hub"}  # The tokenizers use it only to download.
_NEVER_LOADED = [
    "bin",
    "numpy/**/tests",
    "onnx/backend",
    "onnx/reference",
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
    "pyarrow/*azure*.so*",
    "pyarrow/*flight*",
    "pyarrow/*gcs*.so*",
    "pyarrow/*s3*.so*",
    "pyarrow/include",
    "pyarrow/src",
    "pyarrow/tests",
]


def lambda_python(own: tuple[int, int]) -> tuple[int, int]:
    """The deployer's own version, or the nearest for which the pinned libraries have wheels that Lambda can run.

    Lambda's 3.11 has too old a glibc for numpy, pyarrow and ONNX Runtime; for 3.15, the first and last have none.
    """
    return min(max(own, (3, 12)), (3, 14))


@dataclass(frozen=True)
class Bundles:
    """With `packages` off, a bundle holds only its handler: enough for an emulator that runs it in this process."""

    python: tuple[int, int] = lambda_python(THIS_PYTHON)
    packages: bool = True

    def layer(self) -> Path:
        sources = source_files(ROOT / "layers" / "rowcast")

        def build(folder: Path) -> None:
            _copy(sources, ROOT / "layers", folder / "python")
            self._compile(folder)

        return cached("layer", [self, *sources], build)

    def function(self, name: str) -> Path:
        sources = [ROOT / "functions" / "__init__.py", *source_files(ROOT / "functions" / name)]
        installed = self._installed() if self.packages else None

        def build(folder: Path) -> None:
            _copy(sources, ROOT, folder)
            self._compile(folder)
            if installed:
                _link(installed, PACKAGES[name], folder)
                self._compile(folder, levels=0)  # A package of one file does not list its bytecode.

        return cached(name, [self, installed and installed.name, Path(__file__), *sources], build)

    def _installed(self) -> Path:
        wanted = sorted({package for packages in PACKAGES.values() for package in packages})
        constraints = ROOT / "constraints.txt"

        def build(folder: Path) -> None:
            options = ["--quiet", "--no-compile", "--no-warn-conflicts", "--only-binary=:all:"]
            options += [f"--python-version={self.python[0]}.{self.python[1]}", f"--constraint={constraints}"]
            options += [f"--target={folder}", *(f"--platform={platform}" for platform in _PLATFORMS)]
            subprocess.run([sys.executable, "-m", "pip", "install", *options, *wanted], check=True, stdout=sys.stderr)
            unused = [path for pattern in _NEVER_LOADED for path in folder.glob(pattern)]
            unused += [path for path in folder.glob("botocore/data/*/") if path.name not in _SERVICES]
            for path in unused:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            self._compile(folder)

        return cached("packages", [self, wanted, _NEVER_LOADED, sorted(_SERVICES), constraints], build)

    def _compile(self, folder: Path, levels: int | None = None) -> None:
        """Lambda's disk is read-only, so without bytecode each cold start compiles every module. Zips lose dates."""
        if self.packages and self.python == THIS_PYTHON:
            compileall.compile_dir(
                folder, levels, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
            )


def source_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)


def cached(name: str, inputs: Iterable[object], build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills. A path among the `inputs` stands for its name and its bytes."""
    digest = hashlib.sha256()
    for part in inputs:
        if isinstance(part, Path):
            part = (part.relative_to(ROOT).as_posix(), hashlib.sha256(part.read_bytes()).digest())
        digest.update(repr(part).encode())
    folder = CACHE / f"{name}-{digest.hexdigest()[:20]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            for path in partial.rglob("*"):  # A zip keeps the deployer's umask, and Lambda runs as someone else.
                path.chmod(path.stat().st_mode | (0o555 if path.is_dir() else 0o444))
            partial.rename(folder)
    return folder


def _copy(files: Iterable[Path], root: Path, folder: Path) -> None:
    for file in files:
        target = folder / file.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def _link(installed: Path, packages: Iterable[str], folder: Path) -> None:
    """Links the packages, and those that they require, into `folder`."""
    tops: set[str] = set()
    waiting = [Requirement(package) for package in packages]
    while waiting:
        wanted = waiting.pop()
        for found in importlib.metadata.distributions(name=wanted.name, path=[str(installed)]):
            tops.update(file.parts[0] for file in found.files or [])
            for required in map(Requirement, found.requires or []):
                if canonicalize_name(required.name) in _NEVER_LINKED:
                    continue
                if not required.marker or any(required.marker.evaluate({"extra": e}) for e in ("", *wanted.extras)):
                    waiting.append(required)
    for path in installed.iterdir():
        if path.name in tops and path.is_dir():
            shutil.copytree(path, folder / path.name, copy_function=os.link, dirs_exist_ok=True)
        elif path.name in tops:
            os.link(path, folder / path.name)
