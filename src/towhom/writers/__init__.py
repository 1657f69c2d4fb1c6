"""Write analysed messages and parsed turns, with a module for each format."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from towhom.core.errors import TowhomError
from towhom.core.messages import AnalyzedMessage
from towhom.writers import jsonl, parquet, table, terminal

W = TypeVar("W")

ROW_WRITERS: dict[str, Callable[[Iterable[jsonl.Row], BinaryIO], None]] = {
    "jsonl": jsonl.write_lines,
    "json": jsonl.write_list,
    "csv": partial(table.write, delimiter=","),
    "tsv": partial(table.write, delimiter="\t"),
}
WRITERS: dict[str, Callable[[Iterable[AnalyzedMessage], BinaryIO], None]] = {
    **ROW_WRITERS,
    "parquet": parquet.write,
    "txt": terminal.write_plain,
}


def writer_for(path: Path, writers: Mapping[str, W]) -> W:
    """Return the writer that a file's extension asks for, not counting `.gz`."""
    extension = Path(path.name.lower().removesuffix(".gz")).suffix[1:].replace("ndjson", "jsonl")
    if extension not in writers:
        raise TowhomError(
            f"{path}: expected a name that ends in {', '.join(f'.{name}' for name in writers)}, "
            "or a text format with .gz added. Rename the output."
        )
    return writers[extension]
