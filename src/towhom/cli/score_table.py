"""A model's scores beside the simple rules', as a table."""

from collections.abc import Mapping

from rich import box
from rich.table import Table

from towhom.evaluation import Score
from towhom.evaluation.scores import MEASURES


def plain_table(*titles: str) -> Table:
    """Make an empty table. A title that starts with `>` aligns its column to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in titles:
        table.add_column(title.removeprefix(">"), justify="right" if title[0] == ">" else "left")
    return table


def score_table(scores: Mapping[str, Score], counted: str = "Messages") -> Table:
    table = plain_table("Measure", ">Model", "Simple rule", f">{counted}")
    table.columns[1].style, table.columns[3].style = "bold", "dim"
    for name, score in scores.items():
        digits = 3 if name.endswith("calibration_error") else 1
        rules = [f"{value:5.{digits}f} {rule}" for rule, value in score.rules.items()]
        model = f"{score.model:.{digits}f}"
        table.add_row(MEASURES[name].title, model, "\n".join(rules), f"{score.messages:,}")
    return table


def before_after_table(scores: Mapping[str, Score], base: str) -> Table:
    """Tabulate scores, keyed by title. The rule named `base` is the model before adapting."""
    table = plain_table("Measure", ">Before", ">After", "Simple rule", ">Messages")
    table.columns[2].style, table.columns[4].style = "bold", "dim"
    for title, score in scores.items():
        rules = [f"{value:5.1f} {rule}" for rule, value in score.rules.items() if rule != base]
        values = f"{score.rules[base]:.1f}", f"{score.model:.1f}"
        table.add_row(title, *values, "\n".join(rules), f"{score.messages:,}")
    return table
