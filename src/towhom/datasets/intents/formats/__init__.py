"""The formats of bots' data. Each `read` gets the files still unread, and yields those it takes."""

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

FORMATS: dict[str, Reader] = {
    "bio": bio.read,
    "dstc2": dstc2.read,
    "dstc2-context": partial(dstc2.read, resolve=True),
    "rasa": rasa.read,
    "dialogflow": dialogflow.read,
    "lex": lex.read,
    "luis": luis.read,
    "clu": clu.read,
    "snips": snips.read,
    "sgd": sgd.read,
    "restaurants": restaurants.read,
    "clinc": clinc.read,
    "multidogo": multidogo.read,
    "turns": turns.read,
}


def readers(format: str | None) -> list[Reader]:
    """The one that the user named, or else all, the more particular first."""
    if format is None:
        return list(FORMATS.values())
    name = "turns" if format.lower() in ("jsonl", "json", "csv", "tsv") else format.lower()
    if name not in FORMATS:
        raise ChatFormatError(
            f"Unknown format {excerpt(format)}. Use one of: {', '.join(FORMATS)}."
        )
    return [FORMATS[name]]
