"""A model's scores beside the simple rules', as a table."""

from collections.abc import Mapping

from rich import box
from rich.table import Table

from towhom.evaluation import Score
from towhom.evaluation.scoring import MEASURES


def score_table(scores: Mapping[str, Score]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("Measure")
    table.add_column("Model", justify="right", style="bold")
    table.add_column("Simple rule")
    table.add_column("Messages", justify="right", style="dim")
    for name, score in scores.items():
        digits = 3 if name.endswith("calibration_error") else 1
        rules = [f"{value:5.{digits}f} {rule}" for rule, value in score.rules.items()]
        model = f"{score.model:.{digits}f}"
        table.add_row(MEASURES[name].title, model, "\n".join(rules), f"{score.messages:,}")
    return table
