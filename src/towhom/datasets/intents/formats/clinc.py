"""CLINC150: pairs of a text and a label, under the names of their splits."""

from collections.abc import Iterator

from towhom.datasets.intents.bot import Bot, Example
from towhom.datasets.intents.files import File

_SPLITS = {"train": "train", "val": "dev", "test": "test"}


def read(files: list[File], bot: Bot) -> Iterator[File]:
    for file in (file for file in files if file.has(*_SPLITS)):
        for name, pairs in file.as_(dict[str, list[tuple[str, str]]], "CLINC150's splits").items():
            split = _SPLITS.get(name.removeprefix("oos_"), "")
            for text, label in pairs:
                bot.add_alone(Example(text, label, (), file.at(text)), split)
        yield file
