"""The thread view: each conversation by itself, with who speaks to whom."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, BinaryIO, cast

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from towhom.core.analysis import Analysis, Thread
from towhom.core.messages import DOUBTFUL, AnalyzedMessage
from towhom.writers import wording
from towhom.writers.parses import describe

PAGE = 5000
"""Threads are gathered from this many messages at a time, which keeps memory flat."""
_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_PLAIN_WIDTH = 100
_NARROWEST_TEXT = 16


class Output(Console):
    """A console that leaves a closed pipe for its caller to handle."""

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def show(rows: Iterable[AnalyzedMessage], console: Console) -> None:
    remaining, count = iter(rows), 0
    while page := Analysis(islice(remaining, PAGE)):
        for thread in page.threads:
            lines = _draw(thread, _COLOURS[count % len(_COLOURS)], console)
            console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)
            count += 1


def write_plain(rows: Iterable[AnalyzedMessage], file: BinaryIO) -> None:
    text = cast(IO[str], codecs.getwriter("utf-8")(file))
    show(rows, Output(file=text, width=_PLAIN_WIDTH, color_system=None))


def _draw(thread: Thread, colour: str, console: Console) -> Iterator[Text]:
    messages = thread.messages
    yield _heading(thread, colour, console.width)
    ids = [wording.short_id(message.id) for message in messages]
    id_width = max(map(cell_len, ids))
    people = [_people(message, colour) for message in messages]
    most = min(console.width * 3 // 10, max(0, console.width - id_width - 2 * _NARROWEST_TEXT))
    people_width = min(max(who.cell_len for who in people), most)
    timed = any(message.time for message in messages)
    previous = None
    for message, id, who in zip(messages, ids, people, strict=True):
        margin = Text.assemble(("│ ", colour), (" " * (id_width - cell_len(id)) + id + " ", "dim"))
        if timed:
            margin.append(f"{message.time:%H:%M} " if message.time else "      ", "dim")
        indent = margin.cell_len + people_width + 2
        body = _body(message, previous).wrap(console, max(_NARROWEST_TEXT, console.width - indent))
        bar = Text.assemble(("│", colour), " " * (indent - 1))
        if who.cell_len > people_width:  # long names get a line of their own
            who.truncate(console.width - margin.cell_len, overflow="ellipsis")
            yield margin + who
            first = bar
        else:
            first = margin + who + " " * (people_width - who.cell_len + 2)
        for number, line in enumerate(body):
            whole = (bar if number else first) + line
            whole.rstrip()
            yield whole
        previous = message.id


def _heading(thread: Thread, colour: str, width: int) -> Text:
    facts = wording.thread_facts(thread)
    name = f"┌ Thread {wording.short_id(thread.id)}"
    title = Text.assemble((name, f"bold {colour}"), (f" · {' · '.join(facts)}", "dim"))
    title.truncate(width, overflow="ellipsis")
    return title


def _people(message: AnalyzedMessage, colour: str) -> Text:
    text = Text.assemble((wording.speaker_name(message), f"bold {colour}"), (" → ", "dim"))
    if message.addressees:
        text.append(wording.addressee_names(message))
    else:
        text.append("room", "dim")
    if message.addressee_probability < DOUBTFUL:
        text.append("?", "yellow")
    return text


def _body(message: AnalyzedMessage, previous: str | None) -> Text:
    """Format the text and, where it does not answer the message above, what it does answer."""
    text = Text(wording.shown_text(message))
    if skip := wording.skipping_reply(message, previous):
        text.append(f"  {skip}", "dim")
    for candidate in message.reply_candidates or ():
        text.append(f" {wording.candidate_note(candidate)}", "dim")
    if message.intent_probability is not None:
        ranking, slots = message.intent_ranking or [], message.slots or []
        text += Text("\n") + describe(message.intent, message.intent_probability, ranking, slots)
    return text
