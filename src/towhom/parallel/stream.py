"""Run `--jobs`: this process reads, splits, merges and writes, while others analyse the parts."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from towhom.core.messages import AnalyzedMessage, Message
from towhom.core.spill import Spill
from towhom.parallel.analyze_part import draft
from towhom.parallel.job import SLICE_BITS, Job, uncollected
from towhom.parallel.merge import Merger, in_order
from towhom.parallel.pool import processes
from towhom.parallel.split import split
from towhom.pipeline.stream import load_of


@dataclass
class _Task:
    first: int
    path: Path
    """Holds the part, and then its drafts."""
    future: Future[None] | None = None


def analyze_in_parallel(
    messages: Iterable[Message], job: Job, jobs: int, on_repeat: Callable[[Message], None]
) -> Iterator[AnalyzedMessage]:
    """Yield a row for each message, in order, once all are read. They wait on disk."""
    with (
        TemporaryDirectory(prefix="towhom-") as folder,
        processes(jobs) as pool,
        Spill[Any]() as spill,
    ):
        slices, tasks = _Slices(spill, job), list[_Task]()
        for part in split(slices.deal(messages), job, on_repeat):
            if tasks:  # a chat of one part is not worth starting a process for
                _submit(tasks[-1], pool, job)
            tasks.append(_Task(part.first, Path(folder, str(len(tasks)))))
            tasks[-1].path.write_bytes(part.pieces)
        # A channel ends only with the input, so some of the parts needed first were cut last.
        waiting = deque(sorted(tasks, key=lambda task: task.first))
        for task in waiting if len(tasks) > 1 else ():
            if task.future is None or task.future.cancel():
                _submit(task, pool, job)

        merger = Merger()
        for number in range(len(slices)):
            while waiting and waiting[0].first >> SLICE_BITS <= number:
                slices.receive(merger.merge([_drafts(waiting.popleft(), job)]))
            yield from slices.rows(number)


def _submit(task: _Task, pool: Executor, job: Job) -> None:
    task.future = pool.submit(_draft_file, task.path, job)


@uncollected()
def _draft_file(path: Path, job: Job) -> None:
    path.write_bytes(draft(path.read_bytes(), job))


def _drafts(task: _Task, job: Job) -> bytes:
    if task.future is None:
        _draft_file(task.path, job)
    else:
        task.future.result()
    drafts = task.path.read_bytes()
    task.path.unlink()
    return drafts


class _Slices:
    """Runs of the input, each as large as a part. Unknown fields and early rows wait here."""

    def __init__(self, spill: Spill[Any], job: Job) -> None:
        self._spill, self._size = spill, job.part
        self._extras: list[int] = []  # places in the spill, as are the bundles
        self._bundles = defaultdict[int, list[int]](list)

    def __len__(self) -> int:
        return len(self._extras)

    def deal(self, messages: Iterable[Message]) -> Iterator[tuple[int, Message]]:
        extras: dict[int, dict[str, Any]] = {}
        number = load = 0
        for message in messages:
            if message.extra:
                extras[number], message.extra = message.extra, {}
            yield len(self._extras) << SLICE_BITS | number, message
            number += 1
            if (load := load + load_of(message.text)) >= self._size:
                self._extras.append(self._spill.put(extras))
                extras, number, load = {}, 0, 0
        self._extras.append(self._spill.put(extras))

    def receive(self, bundles: Iterable[tuple[int, bytes]]) -> None:
        for number, bundle in bundles:
            self._bundles[number].append(self._spill.put(bundle))

    def rows(self, slice: int) -> Iterator[AnalyzedMessage]:
        extras = self._spill.take(self._extras[slice])
        for number, row in in_order(map(self._spill.take, self._bundles.pop(slice, ()))):
            row.extra = extras.get(number, row.extra)
            yield row
