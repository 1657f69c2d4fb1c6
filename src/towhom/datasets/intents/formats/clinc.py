"""Read CLINC150: pairs of a text and a label, under the names of their splits."""

from towhom.datasets.intents.bot import Bot, Example
from towhom.datasets.intents.files import File

_SPLITS = {"train": "train", "val": "dev", "test": "test"}


def read(file: File, bot: Bot) -> None:
    for name, pairs in file.as_(dict[str, list[tuple[str, str]]], "CLINC150's splits").items():
        split = _SPLITS.get(name.removeprefix("oos_"), "")
        for text, label in pairs:
            bot.add_alone(Example(text, label, (), file.at(text)), split)
