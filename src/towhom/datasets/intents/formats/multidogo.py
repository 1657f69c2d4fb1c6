"""Read MultiDoGO's turn-level tables, which have only the customer's turns."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator

from towhom.core.errors import ChatFormatError, Origin
from towhom.datasets.intents.bot import Bot, Example
from towhom.datasets.intents.files import File
from towhom.datasets.intents.formats.bio import tagged_spans

_HEADER = "conversationId\tturnNumber\tutteranceId\tutterance\tslot-labels\tintent"


def read(files: list[File], bot: Bot) -> Iterator[File]:
    for file in (f for f in files if f.suffix == ".tsv" and f.text.startswith(_HEADER)):
        conversations = defaultdict(list)
        for origin, row in _rows(file):
            words, tags = (row[3].split(" "), row[4].split(" ")) if len(row) > 5 else ([], [""])
            if len(words) == len(tags):
                example = Example(row[3], row[5], tagged_spans(words, tags), origin)
                conversations[row[0]].append(example)
            else:
                bot.reading.reject(
                    origin, "expected six cells, and a label for each word. Add them."
                )
        for turns in conversations.values():
            bot.add(turns, file.split)
        yield file


def _rows(file: File) -> Iterator[tuple[Origin, list[str]]]:
    rows = csv.reader(io.StringIO(file.text), delimiter="\t")
    try:
        next(rows)
        yield from ((Origin(file.name, rows.line_num), row) for row in rows if any(row))
    except csv.Error as error:
        raise ChatFormatError(
            f"{Origin(file.name, rows.line_num)}: {error}. Repair the row."
        ) from None
