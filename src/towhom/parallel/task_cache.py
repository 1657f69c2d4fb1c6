"""Results of tasks, kept in a folder that all workers share, so that no task is done twice."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from towhom.core.errors import TowhomError
from towhom.parallel.job import uncollected
from towhom.writers.atomic import whole_file

T = TypeVar("T")
Watch = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes on the tasks of a stage as they end. It is told what they are called, and their number."""
Stage = Callable[..., Iterable[tuple[int, bytes]]]
"""Gives pieces of data, each with a key that says where it goes next."""


class Section(NamedTuple):
    key: int
    start: int
    size: int
    checksum: int


class Result(NamedTuple):
    """Some or all of what one task gave."""

    path: Path
    sections: list[Section]

    def read(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for section in self.sections:
                file.seek(section.start)
                if zlib.crc32(data := file.read(section.size)) != section.checksum:
                    raise TowhomError(
                        f"{self.path}: this kept part is damaged. Delete it and run the command "
                        "again; the other finished parts are kept."
                    )
                yield data


def read_all(results: Iterable[Result]) -> Iterator[bytes]:
    return (data for result in results for data in result.read())


def by_key(results: Iterable[Result]) -> dict[int, list[Result]]:
    gathered = defaultdict[int, list[Result]](list)
    for path, sections in results:
        for section in sections:
            gathered[section.key].append(Result(path, [section]))
    return dict(sorted(gathered.items()))


class Runner:
    def __init__(self, folder: Path, executor: Executor, watch: Watch) -> None:
        self._folder, self._executor, self._watch = folder, executor, watch

    def finished(self, noun: str, count: int) -> int:
        return sum(_kept(self._path(noun, number)) is not None for number in range(count))

    def keep(self, noun: str, stage: Stage, tasks: Sequence[tuple[Any, ...]]) -> list[Result]:
        """Return the result of `stage(*task)` for each task, from an earlier run if it has one."""
        paths = [self._path(noun, number) for number in range(len(tasks))]
        kept = {path: _kept(path) for path in paths}
        due = [(p, stage, *task) for p, task in zip(paths, tasks, strict=True) if not kept[p]]
        fresh = {result.path: result for result in self.run(noun, _keep, due)}
        return [kept[path] or fresh[path] for path in paths]

    def run(self, noun: str, work: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> list[T]:
        futures = [self._executor.submit(_do, work, *task) for task in tasks]
        for future in self._watch(as_completed(futures), noun, len(futures)):
            future.result()  # the first error ends the run
        return [future.result() for future in futures]

    def _path(self, noun: str, number: int) -> Path:
        return self._folder / f"{noun.replace(' ', '-')}-{number}"


def _do(work: Callable[..., T], *arguments: Any) -> T:
    with uncollected():
        return work(*arguments)


def _keep(path: Path, stage: Stage, *arguments: Any) -> Result:
    """Run a stage, and write its sections, their index and the index's length to a file."""
    sections = []
    with whole_file(path) as file:
        for key, data in stage(*arguments):
            sections.append(Section(key, file.tell(), len(data), zlib.crc32(data)))
            file.write(data)
        index = zlib.compress(msgspec.msgpack.encode(sections))
        file.write(index + len(index).to_bytes(4))
    return Result(path, sections)


def _kept(path: Path) -> Result | None:
    try:
        with path.open("rb") as file:
            end = file.seek(-4, 2)
            length = int.from_bytes(file.read(4))
            file.seek(end - length)
            index = zlib.decompress(file.read(length))
        return Result(path, msgspec.msgpack.decode(index, type=list[Section]))
    except (OSError, ValueError, zlib.error):
        return None
