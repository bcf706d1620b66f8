"""Where the networks train, and the state of PyTorch while they do."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from rowcast.features.base import Matrix
from rowcast.model.runtime import cores
from rowcast.tables.columns import Floats, Integers
from rowcast.training.deep.descent import Rows

_lock = threading.Lock()


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensors(x: Matrix, y: Integers, weights: Floats | None = None) -> Rows:
    rows = Rows(torch.as_tensor(x, device=device()), torch.as_tensor(y, dtype=torch.int64, device=device()))
    if weights is None or (weights == weights[0]).all():
        return rows
    return rows._replace(weights=torch.as_tensor(weights / weights.mean(), dtype=torch.float32, device=device()))


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """PyTorch's generators, threads and modes are the process's, so runs take turns and leave them as they were."""
    gpus = [torch.cuda.current_device()] if device().type == "cuda" else []  # Unless told, it starts every GPU.
    with _lock, torch.random.fork_rng(gpus), torch.inference_mode(False), torch.enable_grad(), ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_num_threads(min(torch.get_num_threads(), cores()))
        torch.set_default_dtype(torch.float32)
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
            # By default cuDNN may sum in any order, and rounds to 10 bits, which the exported graph would not.
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False))
        yield
