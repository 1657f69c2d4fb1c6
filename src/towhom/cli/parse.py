"""`towhom parse`"""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from towhom.cli import options
from towhom.cli.terminal import closable_output, say, say_skipped, with_progress, write_at_once
from towhom.core.errors import TowhomError
from towhom.core.parses import Parse
from towhom.core.text import one_line
from towhom.intents.interpreting import ParsedTurn, parse_turns
from towhom.intents.model import IntentModel, load_intents
from towhom.readers import open_source
from towhom.readers.files.overwriting import check_output
from towhom.readers.files.paths import Input, find_inputs
from towhom.readers.turns import TURN_FIELDS, read_turns
from towhom.writers import ROW_WRITERS, writer_for
from towhom.writers.atomic import whole_file
from towhom.writers.parses import describe
from towhom.writers.terminal import Output

_HELP = (
    "Type what a user would say. /bot TEXT or /act NAME is the bot's turn. "
    "/new starts again, and /quit ends."
)


def parse(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A model that `towhom train intents` wrote.")
    ],
    path: Annotated[
        str | None,
        typer.Argument(
            metavar="[PATH]",
            help="Turns as JSON Lines, JSON, CSV or plain lines. - is standard input.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="A .jsonl, .json, .csv or .tsv file."),
    ] = None,
    threshold: options.Threshold = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="FORMAT", help="jsonl, json, csv, tsv, or txt for plain lines."
        ),
    ] = None,
    columns: options.TurnColumns = None,
    encoding: options.Encoding = None,
    skip_bad: options.SkipBad = False,
    force: options.Force = False,
) -> None:
    """Find the intents and slots of a dialogue's turns.

    With no PATH, a terminal gets a prompt to try the model, and a pipe is answered line by line.
    """
    reading = options.reading(format, columns, None, encoding, skip_bad, TURN_FIELDS)
    output = None if output == Path("-") else output
    write = output and writer_for(output, ROW_WRITERS)
    model = load_intents(folder, threshold=threshold)
    if path is None and output is None and sys.stdin and sys.stdin.isatty():
        return _prompt(model)
    path = path or "-"
    entry = _input(path)
    check_output(output, [path], reading, force)
    with open_source(entry, reading, live=True) as source:
        rows = parse_turns(read_turns(source, plain=True), model)
        if output and write:
            with whole_file(output, [path]) as file:
                write(with_progress(rows, "turn", lambda _: None), file)
        else:
            with closable_output():
                (_show if sys.stdout.isatty() else _stream)(rows)
    return say_skipped(reading)


def _input(path: str) -> Input:
    if os.path.isdir(path):
        raise TowhomError(
            f"{path}: expected a file of turns, found a folder. Name one of its files."
        )
    if path.lower().endswith((".yml", ".yaml")):
        raise TowhomError(
            f"{path}: expected turns, found YAML. To score the model on a bot's data, use "
            "`towhom evaluate intents`."
        )
    (entry,) = find_inputs([path])
    return entry


def _stream(rows: Iterable[ParsedTurn]) -> None:
    for row in rows:
        write_at_once(row.to_dict())


def _show(rows: Iterable[ParsedTurn]) -> None:
    console, conversation = Output(), None
    for turn, found in rows:
        if turn.conversation != conversation:
            conversation = turn.conversation
            console.print(Text(f"\n{one_line(conversation or '')}", "bold"))
        text = one_line(turn.text[:2000]) or one_line(turn.act or "")
        console.print(Text.assemble((f"{turn.role:>4}  ", "dim"), (text, "" if found else "dim")))
        if found:
            console.print(_described(found))


def _prompt(model: IntentModel) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  (for editing and earlier lines)
    console, dialogue = Output(), model.dialogue()
    say(_HELP, style="dim")
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input("user> ").strip()) != "/quit":
            command, _, rest = line.partition(" ")
            if command == "/new":
                dialogue = model.dialogue()
            elif command == "/bot":
                dialogue.bot(rest)
            elif command == "/act":
                dialogue.bot(act=rest)
                if not {*rest.casefold().split()} & {act.casefold() for act in model.acts}:
                    acts = ", ".join(model.acts) or "none"
                    say(f"The acts that the model knows: {acts}.", "yellow")
            elif line.startswith("/"):
                say(_HELP, style="dim")
            elif line:
                console.print(_described(dialogue.user(line)))


def _described(found: Parse) -> Text:
    return Text("      ") + describe(
        found.intent, found.intent_probability, found.intent_ranking, found.slots
    )
