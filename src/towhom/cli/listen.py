"""`towhom listen`"""

import sys
from typing import Annotated

import typer

from towhom.cli import options
from towhom.cli.terminal import closable_output, say, write_at_once
from towhom.live.listen import Listening, error_row
from towhom.live.memory import REMEMBERED
from towhom.live.session import set_up
from towhom.names.me import Me
from towhom.readers import jsonl, open_source
from towhom.readers.files.paths import Input


def listen(
    me: Annotated[
        list[str],
        typer.Option(metavar="NAME", help="The bot's name. Repeat it for aliases and the id."),
    ],
    context: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Add the thread so far, in N characters, unless for_me is no."
        ),
    ] = None,
    intents: options.Intents = None,
    model: options.Model = "default",
    remember: options.Remember = REMEMBERED,
    yes_threshold: options.YesThreshold = None,
    no_threshold: options.NoThreshold = None,
    columns: options.Columns = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
) -> None:
    """Say of each live message whether it is for your bot.

    Reads a JSON message a line from standard input, the bot's own too. Writes a row for each.
    """
    reading = options.reading(None, columns, date_order, encoding, skip_bad=True)
    reading.on_skip = lambda origin, problem: write_at_once(error_row(origin, problem, {}))
    setup = set_up(model, intents, yes_threshold, no_threshold)
    listening = Listening(Me(me), setup, reading, remember, context)
    if sys.stdin and sys.stdin.isatty():
        say('Type messages like {"speaker": "Ana", "text": "hello"}. Ctrl-D ends.', style="dim")
    with closable_output(), open_source(Input(None), reading, live=True) as source:
        for origin, record in jsonl.read(source):
            write_at_once(listening.answer(record, origin))
