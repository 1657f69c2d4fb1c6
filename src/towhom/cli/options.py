"""Options that mean the same in every command."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from towhom.core.errors import TowhomError, excerpt
from towhom.core.messages import MESSAGE_FIELDS
from towhom.readers.formats import FORMATS
from towhom.readers.reading import DateOrder, Reading
from towhom.readers.records.selection import select

_INPUT = "Reading the input"

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Chat files or folders. - is standard input."),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="No progress bar and no summary.")]
Force = Annotated[
    bool, typer.Option("--force", help="Let the output replace an input or another chat.")
]
Private = Annotated[
    bool,
    typer.Option("--private", help="Also take an export's direct messages and private channels."),
]
Jobs = Annotated[
    int, typer.Option("--jobs", "-j", metavar="N", help="Share the work among N processes.")
]
Model = Annotated[
    str,
    typer.Option(
        metavar="NAME_OR_DIR", help="default, accurate, w2w, or a trained model's folder."
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help=f"{', '.join(FORMATS)} or parquet. By default it is told from the content.",
        rich_help_panel=_INPUT,
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=NAME",
        help="The column or key that holds a field, as in speaker=Who. May be repeated.",
        rich_help_panel=_INPUT,
    ),
]
TurnColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=NAME",
        help="The column or key that holds a field, as in intent=Topic. May be repeated.",
        rich_help_panel=_INPUT,
    ),
]
Order = Annotated[
    DateOrder | None,
    typer.Option(
        "--date-order",
        help="Whether 01/02/24 starts with the day, the month or the year.",
        rich_help_panel=_INPUT,
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Such as cp1251. By default it is told from the content.",
        rich_help_panel=_INPUT,
    ),
]
SkipBad = Annotated[
    bool,
    typer.Option(
        "--skip-bad", help="Pass over bad messages, and count them.", rich_help_panel=_INPUT
    ),
]
Channels = Annotated[
    list[str] | None,
    typer.Option(
        "--channel",
        metavar="NAME",
        help="Read only this channel. May be repeated.",
        rich_help_panel=_INPUT,
    ),
]
Since = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="The first day to read: 2024-03-14.", rich_help_panel=_INPUT),
]
Until = Annotated[
    str | None, typer.Option(metavar="DATE", help="The last day to read.", rich_help_panel=_INPUT)
]
Zone = Annotated[
    str | None,
    typer.Option(
        "--timezone",
        metavar="ZONE",
        help="The zone of times that state none, such as Europe/Berlin.",
        rich_help_panel=_INPUT,
    ),
]
Data = Annotated[list[Path], typer.Argument(metavar="DATA...", help="Chats: files or folders.")]
AsJson = Annotated[bool, typer.Option("--json", help="Write the scores as JSON.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")]
ForceModel = Annotated[
    bool, typer.Option("--force", help="Let the model replace one of another task.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="Random seed.")]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="An intent less likely than this, from 0 to 1, becomes null."),
]
Intents = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Add intents and slots, by a model that you trained."),
]
Remember = Annotated[
    int, typer.Option(min=1, max=10**9, metavar="N", help="How many messages each room keeps.")
]
YesThreshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="for_me is yes from this probability up, not the model's own."),
]
NoThreshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="for_me is no below this probability, not the model's own."),
]


def reading(
    format: str | None,
    columns: list[str] | None,
    date_order: DateOrder | None,
    encoding: str | None,
    skip_bad: bool,
    fields: tuple[str, ...] = MESSAGE_FIELDS,
) -> Reading:
    names = {}
    for pair in columns or ():
        field, sign, name = pair.partition("=")
        if not sign:
            raise TowhomError(
                f"Expected --column FIELD=NAME, found {excerpt(pair)}. Write it like speaker=Who."
            )
        names[field.strip().lower()] = name
    return Reading(format, names, date_order, encoding, skip_bad, fields=fields)


def _chat_reading(
    format: Format = None,
    columns: Columns = None,
    date_order: Order = None,
    encoding: Encoding = None,
    skip_bad: SkipBad = False,
    channels: Channels = None,
    since: Since = None,
    until: Until = None,
    timezone: Zone = None,
) -> Reading:
    chosen = reading(format, columns, date_order, encoding, skip_bad)
    chosen.selection = select(channels, since, until, timezone)
    return chosen


def reads_chats(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options above, and hands them to it as its `reading`."""
    shared = signature(_chat_reading).parameters
    own = [given for name, given in signature(command).parameters.items() if name != "reading"]

    @wraps(command)
    def run(**given: Any) -> None:
        command(reading=_chat_reading(**{name: given.pop(name) for name in shared}), **given)

    keywords = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in (*own, *shared.values())]
    run.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in keywords}
    return run
