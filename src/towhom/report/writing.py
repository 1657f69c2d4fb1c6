"""`write_report`: from a chat to a page, its figures or its graph."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from msgspec.structs import replace

from towhom.analysis import Analysis
from towhom.api import Options, rows_of
from towhom.conversation import AnalyzedMessage
from towhom.overwriting import check_output
from towhom.provenance import Provenance
from towhom.readers import ChatSource
from towhom.readers.paths import STDIN, Input, channel_of, find_inputs
from towhom.report.limits import fitting_a_page
from towhom.writers import writer_for
from towhom.writers.whole_file import whole_file

if TYPE_CHECKING:
    from towhom.report.facts import Chat

CANDIDATES = 3
"""How many likely parents the page offers for a correction."""
_KINDS = {"html": "page", "htm": "page", "json": "figures", "graphml": "graph"}


def write_report(
    source: ChatSource | Analysis,
    output: str | os.PathLike[str],
    *,
    anonymize: bool = False,
    private: bool = False,
    force: bool = False,
    **options: Unpack[Options],
) -> None:
    """Writes a page to explore a chat, the figures on it, or the graph of who talks to whom.

    Args:
        source: As for `analyze`, or what that returned. Analyse with `top=3` for the page to
            offer other likely parents.
        output: A name that ends in `.html`, `.json` or `.graphml`.
        anonymize: Replace people's names, in the texts too.
        private: Also take the direct messages and private channels of an export with public ones.
        force: Let the output replace an input or another chat.
        options: The keywords of `analyze`.

    Raises:
        TowhomError: The chat cannot be read, or is too large for one page.
    """
    path = Path(output)
    if is_page(path) and not isinstance(source, Analysis):
        options.setdefault("top", CANDIDATES)
    rows, reading = rows_of(source, private, **options)
    check_output(path, reading.provenance.paths, reading, force)
    write_rows(rows, path, anonymize, reading.provenance)


def is_page(output: Path) -> bool:
    return writer_for(output, _KINDS) == "page"


def write_rows(
    rows: Iterable[AnalyzedMessage], output: Path, anonymize: bool, provenance: Provenance
) -> "Chat":
    # These take a while to import, and every command imports this module.
    from towhom.report.facts import Chat
    from towhom.report.figures import write_figures
    from towhom.report.graphml import write_graph
    from towhom.report.page import write_page

    kind, paths = writer_for(output, _KINDS), provenance.paths
    with whole_file(
        output, paths
    ) as file:  # first, to find a wrong folder before the work
        kept = list(fitting_a_page(rows) if kind == "page" else rows)
        chat = Chat(_anonymous(kept, paths) if anonymize else kept)
        if kind == "page":
            write_page(chat, file, _title(chat.channels, () if anonymize else paths), paths)
        else:
            (write_figures if kind == "figures" else write_graph)(chat, file)
    return chat


def _anonymous(rows: list[AnalyzedMessage], paths: Sequence[str]) -> list[AnalyzedMessage]:
    """A channel that is named after its file is spelled as a path, and so gets a new name too."""
    from towhom.report.anonymizing.rows import anonymized

    files = {channel_of(entry.name) for entry in find_inputs(paths)}
    return anonymized(
        [replace(row, channel=f"./{row.channel}") if row.channel in files else row for row in rows]
    )


def _title(channels: list[str | None], paths: Sequence[str]) -> str:
    """The name of the only channel, or of the only file or folder."""
    if len(channels) == 1 and channels[0]:
        return channels[0]
    if len(paths) == 1 and paths[0] != STDIN:
        return Input(Path(Path(os.path.abspath(paths[0])).name)).name
    return "Chat report"
