"""Long work: its progress and cancellation, its spread over the cores, and a background thread to run it on."""

from bayeslens.engine.jobs.executor import LatestOnlyExecutor
from bayeslens.engine.jobs.parallel import parallel_map, thread_count, use_threads
from bayeslens.engine.jobs.progress import (
    Cancelled,
    Job,
    announce,
    checkpoint,
    in_stages,
    publish,
    report,
    silent,
    stage,
)
from bayeslens.engine.runtime import single_blas_thread

__all__ = [
    "Cancelled",
    "Job",
    "LatestOnlyExecutor",
    "announce",
    "checkpoint",
    "in_stages",
    "parallel_map",
    "publish",
    "report",
    "silent",
    "single_blas_thread",
    "stage",
    "thread_count",
    "use_threads",
]
