"""Running a model's graph."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rowcast.features.base import Matrix

# Unless told before it loads, ONNX Runtime stores a device id and reports each model's use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    import onnxruntime

    from rowcast.model.split_graph import SplitGraph

CHUNK_ROWS = 512
_LEAST_SHARED_ROWS = 64
_LEAST_BULK_ROWS, _BULK_CHUNK_ROWS = 2000, 8192
_ROWS_WORTH_SPLITTING = 10_000  # Splitting a graph takes about as long as it saves on so many rows.


def cores() -> int:
    """OMP_NUM_THREADS lowers it, which is how Spark and batch schedulers give a task its share of a machine."""
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(present, int(share) or present) if share.isdecimal() else present


def session_of(graph: bytes, optimised: bool = False) -> "onnxruntime.InferenceSession":
    """It runs on the thread that calls it."""
    import onnxruntime  # Only now, since the API's function reads model files and has no ONNX Runtime.

    options, levels = onnxruntime.SessionOptions(), onnxruntime.GraphOptimizationLevel
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimised else levels.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    # A graph may name files to read its weights from. Ours never do, so a foreign one must find none.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Runtime:
    """Each chunk of rows runs on one thread, so one row needs no hand-over, and sums are made in one order."""

    def __init__(self, graph: bytes) -> None:
        self._graph, self._session = graph, session_of(graph)
        self._bulk_rows = 0

    def run(self, matrix: Matrix) -> Matrix:
        if len(matrix) < _LEAST_SHARED_ROWS:
            return self._run(matrix)
        if len(matrix) >= _LEAST_BULK_ROWS:
            self._bulk_rows += len(matrix)
            if self._bulk_rows >= _ROWS_WORTH_SPLITTING and self._split:
                return _in_chunks(self._split.run, matrix, _BULK_CHUNK_ROWS)
        return _in_chunks(self._run, matrix, CHUNK_ROWS)

    def _run(self, matrix: Matrix) -> Matrix:
        output: Matrix = self._session.run(None, {"x": matrix})[0]
        return output

    @cached_property
    def _split(self) -> "SplitGraph | None":
        from rowcast.model.split_graph import (
            SplitGraph,
        )  # Only now: it reads the graph with onnx, which is slow to load.

        return SplitGraph.of(self._graph)


def _in_chunks(run: Callable[[Matrix], Matrix], matrix: Matrix, most_rows: int) -> Matrix:
    threads = min(cores(), 2 * len(matrix) // _LEAST_SHARED_ROWS)
    chunks = np.array_split(matrix, threads * -(-len(matrix) // (threads * most_rows)))
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(run, chunks)))
