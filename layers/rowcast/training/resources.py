"""The time, CPU and peak memory of one run, and keeping native thread pools from fighting ours."""

import ctypes
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Self

import psutil
import threadpoolctl

from rowcast.model.report import Resources

_SAMPLE_SECONDS = 0.02


class Meter:
    """The system keeps only the peak of the process's whole life, so memory is sampled while the block runs."""

    def __enter__(self) -> Self:
        _give_back_freed_memory()
        self._process = psutil.Process()
        self._peak = 0
        self._done = threading.Event()
        self.started, self._cpu = time.monotonic(), time.process_time()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def reading(self) -> Resources:
        return Resources(
            seconds=round(time.monotonic() - self.started, 3),
            cpu_seconds=round(time.process_time() - self._cpu, 3),
            peak_memory_mb=round(self._sample() / 1e6, 1),
        )

    def _sample(self) -> int:
        self._peak = max(self._peak, self._process.memory_info().rss)
        return self._peak

    def _watch(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            self._sample()


def _give_back_freed_memory() -> None:
    """glibc keeps what earlier runs freed, and it would count as this run's."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@cache
def _pools() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController()


_lock = threading.Lock()
_limits: list[threadpoolctl.threadpool_limits] = []


@contextmanager
def one_thread_each() -> Iterator[None]:
    """Folds already fill the cores. The limit is the process's, so the last run to end lifts the first one's."""
    with _lock:
        _limits.append(_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()


def one_openmp_thread() -> None:
    """OpenMP's limit is the calling thread's own, so each worker sets it as it starts."""
    _pools().limit(limits=1, user_api="openmp")
