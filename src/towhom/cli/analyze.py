"""`towhom analyze`"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from towhom.api import analyze_with
from towhom.cli import analyze_folders as folders
from towhom.cli import options
from towhom.cli.terminal import closable_output, plural, say, say_read, say_skipped, with_progress
from towhom.core.errors import TowhomError
from towhom.core.messages import AnalyzedMessage
from towhom.parallel.job import Job
from towhom.readers.files.overwriting import check_output
from towhom.readers.reading import Reading
from towhom.writers import WRITERS, convokit, parquet, terminal, writer_for
from towhom.writers.atomic import check_apart, whole_file


@options.reads_chats
def analyze(
    paths: options.Paths,
    reading: Reading,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .jsonl, .json, .csv, .tsv, .parquet or .txt file, or a folder.",
        ),
    ] = None,
    to: Annotated[
        Literal["jsonl", "json", "csv", "tsv", "parquet", "convokit", "txt"] | None,
        typer.Option(
            metavar="FORMAT",
            help="jsonl, json, csv, tsv, parquet, convokit, or txt for the thread view.",
        ),
    ] = None,
    model: options.Model = "default",
    intents: options.Intents = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add the N likeliest parents to each row.")
    ] = 0,
    jobs: options.Jobs = 1,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Share the work among a Dask scheduler's workers."),
    ] = None,
    force: options.Force = False,
    quiet: options.Quiet = False,
) -> None:
    """Find the replies, addressees and threads of a chat.

    A terminal gets the thread view, a pipe gets JSON Lines, and -o goes by its extension.
    From Parquet, -o with no extension is a folder of results, which a second run goes on with.
    """
    output = None if output == Path("-") else output
    if scheduler is not None or folders.is_folder_output(output, to):
        folder = folders.checked_folder(output, to)
        folders.analyze(paths, folder, reading, Job.of(model, top, intents), scheduler, jobs, quiet)
        return
    if to == "convokit":
        _check_corpus(output, paths)
    else:
        check_output(output, paths, reading, force)
    reading.lazy = output is None
    on_screen = output is None and sys.stdout.isatty()
    write = writer_for(output, WRITERS) if output and not to else WRITERS.get(to or "jsonl")
    if write is parquet.write and on_screen:
        raise TowhomError(parquet.NOT_FOR_TERMINALS)
    if write is parquet.write and output and output.suffix.lower() == ".gz":
        raise TowhomError(f"{output}: Parquet is compressed already. Leave out the .gz.")

    summary = Summary()
    rows = summary.count(analyze_with(paths, reading, model, top, intents, jobs))
    if not quiet and not on_screen:
        rows = with_progress(rows, "message", lambda _: reading.progress.share)
    if write is None:
        assert output is not None
        convokit.write(rows, output, paths)
    elif output is not None:
        with whole_file(output, paths) as file:
            write(rows, file)
    else:
        with closable_output():
            if on_screen and to in (None, "txt"):
                terminal.show(rows, terminal.Output())
            else:
                write(rows, sys.stdout.buffer)
    if not quiet:
        say_read(reading)
        hint = " The chat has no times: for addressees from words alone, try --model w2w."
        hint = hint if summary.has_no_times and model == "default" else ""
        say(f"{summary}{hint}{f' Wrote {output}.' if output else ''}", style="dim")
    say_skipped(reading)


def _check_corpus(output: Path | None, paths: list[str]) -> None:
    if output is None:
        raise TowhomError("A ConvoKit corpus is a folder. Name it, as in --to convokit -o corpus")
    check_apart(output, paths, "the corpus")


class Summary:
    def __init__(self) -> None:
        self._messages = self._threads = self._events = self._orphans = 0
        self._has_times = False
        self._channels: set[str | None] = set()

    def count(self, rows: Iterable[AnalyzedMessage]) -> Iterator[AnalyzedMessage]:
        for row in rows:
            self._channels.add(row.channel)
            if row.kind == "event":
                self._events += 1
            else:
                self._messages += 1
                self._threads += 1 if row.thread == row.id else 0
                self._has_times |= row.time is not None
                self._orphans += 0 if row.reply_to_missing is None else 1
            yield row

    @property
    def has_no_times(self) -> bool:
        return self._messages > 0 and not self._has_times

    def __str__(self) -> str:
        text = f"{plural(self._messages, 'message')} in {plural(self._threads, 'thread')}"
        if len(self._channels) > 1:
            text += f" across {plural(len(self._channels), 'channel')}"
        if self._events:
            text += f", and {plural(self._events, 'event')}"
        if self._orphans:
            text += f". The parent of {plural(self._orphans, 'message')} is missing"
        return f"{text}."
