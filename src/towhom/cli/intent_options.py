"""The options that `train intents` and `evaluate intents` share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

_NETWORK = "The network"

Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...",
        help="Turns, CSV, a Rasa project, or an export of Dialogflow, Lex, LUIS, CLU or Snips.",
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="As listed in docs/bots.md. By default it is told from the content.",
        rich_help_panel="Reading the input",
    ),
]
OutOfScope = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="A label that is to come back as null. May be repeated."),
]
Network = Annotated[
    Literal["casa", "cgru", "nc"],
    typer.Option(help="CASA-NLU, a GRU over the history, or no context.", rich_help_panel=_NETWORK),
]
Preset = Annotated[
    Literal["default", "paper"],
    typer.Option(help="`paper` is the plain network, for research.", rich_help_panel=_NETWORK),
]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME_OR_DIR",
        help="A pretrained encoder, such as sentence-transformers/all-MiniLM-L6-v2.",
        rich_help_panel=_NETWORK,
    ),
]
History = Annotated[
    int,
    typer.Option(metavar="K", help="How many earlier turns it reads.", rich_help_panel=_NETWORK),
]
Without = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SIGNAL",
        help="Leave the earlier intents, slots, acts or utterances out. May be repeated.",
        rich_help_panel=_NETWORK,
    ),
]
Epochs = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="Passes over the data; a fifth more follow if dev is held out of it.",
        rich_help_panel=_NETWORK,
    ),
]
