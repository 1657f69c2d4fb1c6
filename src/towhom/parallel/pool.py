"""Worker processes on this machine."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from towhom.errors import TowhomError

MOST_JOBS = 256


def checked_jobs(jobs: int) -> int:
    if not 1 <= jobs <= MOST_JOBS:
        raise TowhomError(
            f"Expected --jobs from 1 to {MOST_JOBS}, found {jobs}. "
            f"This machine has {os.cpu_count()} cores."
        )
    return jobs


@contextmanager
def processes(jobs: int) -> Iterator[Executor]:
    """Each is started when it is first needed."""
    from concurrent.futures import ProcessPoolExecutor  # slow to import, and seldom needed
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start)
    try:
        yield pool
    except BrokenExecutor:
        raise TowhomError(
            "A worker process ended early. If memory ran out, use fewer --jobs. In a script, call "
            'towhom under `if __name__ == "__main__":`.'
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
