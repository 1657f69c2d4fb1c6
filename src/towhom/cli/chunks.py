"""`towhom chunks`"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from towhom.api import analyze_with
from towhom.chunking import Chunk
from towhom.chunking.calls import MAX_CHARS, check_size, chunks_of
from towhom.cli import options
from towhom.cli.terminal import closable_output, plural, say, say_read, say_skipped, with_progress
from towhom.readers.files.overwriting import check_output
from towhom.readers.reading import Reading
from towhom.writers import jsonl, writer_for
from towhom.writers.atomic import whole_file

_WRITERS = {"jsonl": jsonl.write_lines, "json": jsonl.write_list}


@options.reads_chats
def chunks(
    paths: options.Paths,
    reading: Reading,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="A .jsonl file, or .json for a list."),
    ] = None,
    max_chars: Annotated[
        int, typer.Option(metavar="N", help="The most characters in a piece's text.")
    ] = MAX_CHARS,
    model: options.Model = "default",
    jobs: options.Jobs = 1,
    private: options.Private = False,
    force: options.Force = False,
    quiet: options.Quiet = False,
) -> None:
    """Cut a chat into thread-sized pieces for search and LLMs.

    Writes JSON Lines, one piece a line. Pieces keep their ids as the chat grows.
    """
    check_size(max_chars, "--max-chars")
    reading.private = private
    output = None if output == Path("-") else output
    check_output(output, paths, reading, force)
    write = writer_for(output, _WRITERS) if output else jsonl.write_lines

    rows = analyze_with(paths, reading, model, 0, None, jobs)
    if not quiet:
        rows = with_progress(rows, "message", lambda _: reading.progress.share)
    summary = _Summary()
    pieces = summary.count(chunks_of(rows, max_chars, reading.provenance))
    if output is not None:
        with whole_file(output, paths) as file:
            write(pieces, file)
    else:
        with closable_output():
            write(pieces, sys.stdout.buffer)
    if not quiet:
        say_read(reading)
        say(f"{summary}{f' Wrote {output}.' if output else ''}", style="dim")
    say_skipped(reading)


class _Summary:
    def __init__(self) -> None:
        self._pieces = self._threads = self._closed = 0

    def count(self, pieces: Iterable[Chunk]) -> Iterator[Chunk]:
        latest = None
        for piece in pieces:
            self._pieces += 1
            if latest != (piece.channel, piece.thread):
                latest = piece.channel, piece.thread
                self._threads += 1
                self._closed += 1 if piece.closed else 0
            yield piece

    def __str__(self) -> str:
        threads = plural(self._threads, "thread")
        return f"{plural(self._pieces, 'piece')} from {threads} ({self._closed:,} closed)."
