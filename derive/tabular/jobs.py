"""Long jobs: all cores when that pays, results in order as they finish, and progress on stderr."""

import signal
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

from derive.errors import InputError
from derive.tabular.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_TRIAL_SECONDS = 0.5  # of work in this process, to learn the pace
_WORTH_WORKERS = 4.0  # seconds of work left; a worker needs about one to start
_BATCH_SECONDS = 0.25


def run_jobs(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    progress: str | None = None,
    recurring: bool = False,
) -> Generator[Result, None, None]:
    """Yield `work(item)` for each item, in order, so that a caller stopped by Ctrl-C has all results up to then.

    `work` and slices of `items` must be picklable. Inside `joblib.parallel_config`, that backend does all the work.
    Otherwise the job starts here and moves to `jobs` processes (default: all cores) if it proves long.
    `progress` names the items, such as "rows"; a job that lasts then counts them on stderr.
    A `recurring` job is one of a long series, which shares its processes, and so moves to them at once.
    """
    check_jobs(jobs)
    with closing(Progress(progress, len(items))) as meter, closing(_results(work, items, jobs, recurring)) as results:
        for result in results:
            meter.advance()
            yield result


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError(f"the number of jobs must be at least 1, not {jobs}")


def _results(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None, recurring: bool
) -> Generator[Result, None, None]:
    if jobs != 1 and _caller_chose_backend():
        yield from _in_workers(work, items, max(1, min(len(items) // 64, 100)), n_jobs=jobs or _chosen_jobs())
        return
    if recurring and jobs != 1:
        import joblib

        if (workers := jobs or joblib.cpu_count()) > 1:
            size = max(1, len(items) // (8 * workers))
            yield from _in_workers(work, items, size, n_jobs=workers, initializer=_leave_ctrl_c_to_parent)
            return
    spent, may_move = 0.0, jobs != 1
    for done, item in enumerate(items):
        # The first item is not timed: it pays for imports and caches.
        if may_move and spent > _TRIAL_SECONDS and (pace := spent / (done - 1)) * (len(items) - done) > _WORTH_WORKERS:
            import joblib

            workers = min(jobs or joblib.cpu_count(), len(items) - done)
            if may_move := workers > 1:
                size = max(1, int(_BATCH_SECONDS / pace))
                yield from _in_workers(work, items[done:], size, n_jobs=workers, initializer=_leave_ctrl_c_to_parent)
                return
        start = time.perf_counter()
        result = work(item)
        spent += time.perf_counter() - start if done else 0
        yield result


def _caller_chose_backend() -> bool:
    if "joblib" not in sys.modules:
        return False
    from joblib.parallel import LokyBackend, get_active_backend

    backend, jobs = get_active_backend()
    return jobs is not None or not isinstance(backend, LokyBackend)


def _chosen_jobs() -> int:
    from joblib.parallel import get_active_backend

    return int(get_active_backend()[1] or -1)


def _in_workers(work: Callable[[Item], Result], items: Sequence[Item], size: int, **options: Any) -> Iterator[Result]:
    import joblib

    streams = joblib.parallel.get_active_backend()[0].supports_return_generator
    parallel = joblib.Parallel(return_as="generator" if streams else "list", batch_size=1, **options)
    batches = parallel(joblib.delayed(_batch)(work, items[at : at + size]) for at in range(0, len(items), size))
    try:
        for batch in batches:
            yield from batch
    finally:
        if streams:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of cancelled tasks, which is what we ask
                batches.close()


def _batch(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [work(item) for item in items]


def _leave_ctrl_c_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
