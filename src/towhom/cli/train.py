"""`towhom train`"""

from pathlib import Path
from typing import Annotated

import typer

from towhom.cli import options
from towhom.cli.terminal import closable_output, say, say_skipped
from towhom.writers.view import Output

app = typer.Typer(no_args_is_help=True, help="Train a model. Needs the `train` extra.")


@app.command()
def replies(
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    dev: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DATA",
            help="Chats to choose and calibrate on. By default, the last tenth of each chat.",
        ),
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, metavar="N", help="Passes over the data.")] = 16,
    seed: Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="Random seed.")] = 0,
    format: options.Format = None,
    columns: options.Columns = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
    skip_bad: options.SkipBad = False,
) -> None:
    """Train a reply model on chats with reply links, threads or native replies.

    If it is interrupted, the same command goes on from the last finished epoch.
    """
    from towhom.cli.score_table import score_table  # these two are slow to import
    from towhom.training.replies import Settings, train_with

    def report(epoch: int, loss: float, dev_loss: float) -> None:
        say(f"Epoch {epoch} of {epochs}: loss {loss:.3f}, dev loss {dev_loss:.3f}")

    reading = options.reading(format, columns, date_order, encoding, skip_bad)
    scores = train_with(data, dev or [], reading, out, Settings(epochs=epochs, seed=seed), report)
    with closable_output():
        Output().print(score_table(scores))
    say_skipped(reading)
    say(f"Those scores are on dev. Use the model with: towhom analyze PATH --model {out}")
