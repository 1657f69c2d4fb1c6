"""Worker processes on this machine."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from towhom.core.errors import TowhomError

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
    """Open a pool whose workers start when needed, and end with this block or process."""
    from concurrent.futures import ProcessPoolExecutor  # slow to import, and seldom needed
    from multiprocessing import get_context

    context = get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool: Executor = ThreadPoolExecutor(1)
    if jobs > 1:
        pool = ProcessPoolExecutor(jobs, context, _start, (lifeline,))
    try:
        yield pool
        pool.shutdown()
    except BrokenExecutor:
        raise TowhomError(
            "A worker process ended early. If memory ran out, use fewer --jobs. In a script, call "
            'towhom under `if __name__ == "__main__":`.'
        ) from None
    finally:
        held.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


def _start(lifeline: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()


def _end_with(lifeline: Any) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)
