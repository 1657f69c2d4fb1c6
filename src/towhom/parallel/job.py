"""What every worker is told, and the form in which work travels."""

import gc
import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from towhom.core.errors import TowhomError
from towhom.intents.model import load_intents
from towhom.pipeline.models import Models, load_models
from towhom.runtime.folder import shipped_names

T = TypeVar("T")
PART = 20_000
"""Messages in a part: enough that its overlap costs about 2%."""
SLICE_BITS = 32
"""A ticket is the number of a slice of the input, and in these bits a row of that slice."""

encode = msgspec.msgpack.Encoder().encode


@dataclass(frozen=True)
class Job:
    model: str
    digest: str
    """Of the models' files."""
    top: int
    earlier: int
    later: int
    """How many earlier and later messages a row depends on."""
    part: int
    intents: str | None = None
    """The folder of an intent model, which only a folder of results uses."""

    @classmethod
    def of(
        cls, model: str | os.PathLike[str], top: int, intents: str | os.PathLike[str] | None = None
    ) -> Self:
        models, digest = load_models(model), hashlib.sha256()
        files = sorted(models.folder.path.iterdir())
        if intents is not None:
            load_intents(intents := os.path.abspath(intents))  # to fail before any work is done
            files += sorted(Path(intents).iterdir())
        for path in filter(os.path.isfile, files):
            digest.update(path.read_bytes())
        earlier, later = models.horizon.earlier, models.horizon.later
        if models.addressees:
            later = max(later, models.horizon.ahead + models.addressees.card.length - 1)
        name = str(model) if model in shipped_names() else os.path.abspath(model)
        return cls(name, digest.hexdigest(), checked_top(top), earlier, later, PART, intents)

    @property
    def models(self) -> Models:
        return _loaded(self.model, self.digest)


@lru_cache(maxsize=2)
def _loaded(model: str, digest: str) -> Models:
    return load_models(model)


def checked_top(top: int) -> int:
    if top < 0:
        raise TowhomError(f"Expected `top` to be 0 or more, found {top}. Leave it out for none.")
    return top


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause garbage collection, which adds half to a task's time and finds no cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def pack(value: Any) -> bytes:
    return zlib.compress(encode(value), 1)


def unpack(data: bytes, shape: type[T]) -> T:
    return msgspec.msgpack.decode(zlib.decompress(data), type=shape)
