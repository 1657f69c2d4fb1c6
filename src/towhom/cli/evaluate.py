"""`towhom evaluate`"""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from towhom.cli import options
from towhom.cli.terminal import closable_output, say_skipped, with_progress
from towhom.writers.view import Output

app = typer.Typer(no_args_is_help=True, help="Score a model on labelled chats.")


def _command(task: Literal["replies", "addressees"]) -> Callable[..., None]:
    def command(
        data: options.Data,
        model: options.Model = "default",
        as_json: Annotated[bool, typer.Option("--json", help="Write the scores as JSON.")] = False,
        no_times: Annotated[
            bool, typer.Option("--no-times", help="Take the times out of the chats first.")
        ] = False,
        format: options.Format = None,
        columns: options.Columns = None,
        date_order: options.Order = None,
        encoding: options.Encoding = None,
        skip_bad: options.SkipBad = False,
    ) -> None:
        from towhom.cli.score_table import score_table  # SciPy is slow to import
        from towhom.evaluation import evaluate_with

        reading = options.reading(format, columns, date_order, encoding, skip_bad)
        scores = evaluate_with(
            task,
            data,
            reading,
            model,
            no_times,
            track=lambda chats: with_progress(chats, "chat", lambda done: done / len(chats)),
        )
        with closable_output():
            if as_json:
                measures = {name: asdict(score) for name, score in scores.items()}
                print(json.dumps({"task": task, "model": model, "scores": measures}, indent=2))
            else:
                Output().print(score_table(scores))
        say_skipped(reading)

    return command


app.command("replies", help="Score links, threads and addressees, beside the simple rules.")(
    _command("replies")
)
app.command("addressees", help="Score addressees alone, beside the simple rule.")(
    _command("addressees")
)
