"""List the formats of bots' data. A reader gets the unread files, and yields those it takes."""

from collections.abc import Callable, Iterable
from functools import partial

from towhom.core.errors import ChatFormatError, excerpt
from towhom.datasets.intents.bot import Bot
from towhom.datasets.intents.files import File
from towhom.datasets.intents.formats import (
    bio,
    clinc,
    clu,
    dialogflow,
    dstc2,
    lex,
    luis,
    multidogo,
    rasa,
    restaurants,
    sgd,
    snips,
    turns,
)

Reader = Callable[[list[File], Bot], Iterable[File]]


def _each(read: Callable[[File, Bot], None], *keys: str) -> Reader:
    """Make a reader for a format of single JSON files, which have these keys."""

    def read_all(files: list[File], bot: Bot) -> Iterable[File]:
        for file in (file for file in files if file.has(*keys)):
            read(file, bot)
            yield file

    return read_all


FORMATS: dict[str, Reader] = {
    "bio": bio.read,
    "dstc2": dstc2.read,
    "dstc2-context": partial(dstc2.read, resolve=True),
    "rasa": rasa.read,
    "dialogflow": dialogflow.read,
    "lex": lex.read,
    "luis": _each(luis.read, "luis_schema_version"),
    "clu": _each(clu.read, "assets", "metadata"),
    "snips": _each(snips.read, "intents", "entities", "language"),
    "sgd": sgd.read,
    "restaurants": _each(restaurants.read, "userInput"),
    "clinc": _each(clinc.read, "train", "val", "test"),
    "multidogo": multidogo.read,
    "turns": turns.read,
}


def readers(format: str | None) -> list[Reader]:
    """Return the reader that the user named, or else all, the more particular first."""
    if format is None:
        return list(FORMATS.values())
    name = "turns" if format.lower() in ("jsonl", "json", "csv", "tsv") else format.lower()
    if name not in FORMATS:
        raise ChatFormatError(
            f"Unknown format {excerpt(format)}. Use one of: {', '.join(FORMATS)}."
        )
    return [FORMATS[name]]
