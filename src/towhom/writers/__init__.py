"""Writes analysed messages. One file is one format."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from towhom.conversation import AnalyzedMessage
from towhom.errors import TowhomError
from towhom.writers import jsonl, table, view

Writer = Callable[[Iterable[AnalyzedMessage], BinaryIO], None]

WRITERS: dict[str, Writer] = {
    "jsonl": jsonl.write_lines,
    "json": jsonl.write_list,
    "csv": partial(table.write, delimiter=","),
    "tsv": partial(table.write, delimiter="\t"),
    "txt": view.write_plain,
}


def writer_for(path: Path) -> Writer:
    """The writer that a file's extension asks for, not counting `.gz`."""
    extension = Path(path.name.lower().removesuffix(".gz")).suffix[1:].replace("ndjson", "jsonl")
    if extension not in WRITERS:
        raise TowhomError(
            f"{path}: expected a name that ends in {', '.join(f'.{name}' for name in WRITERS)}, "
            "with or without .gz. Rename the output, or give its format with --to."
        )
    return WRITERS[extension]
