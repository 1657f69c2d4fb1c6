"""A confusion matrix as SVG: a row for each label, and a column for each answer."""

from collections import Counter
from html import escape

from towhom.evaluation.intents import IntentReport
from towhom.writers.wording import intent_name

MOST_SHOWN = 40
_CELL, _LETTER, _LONGEST_NAME = 26, 7, 36


def confusion_plot(report: IntentReport) -> str:
    """Draw the matrix, for the `MOST_SHOWN` intents that are most often confused."""
    cells = Counter({(c.intent, c.taken_for): c.turns for c in report.confusions})
    totals = {score.intent: score.turns for score in report.intents}
    by_interest = dict.fromkeys([*(intent for pair in cells for intent in pair), *totals])
    shown = sorted(list(by_interest)[:MOST_SHOWN], key=lambda name: (name is None, name))
    cells.update({(s.intent, s.intent): round(s.turns * s.recall / 100) for s in report.intents})
    names = [_name(intent) for intent in shown]
    left = 20 + _LETTER * max(map(len, names), default=0)
    top, side = 40 + left * 3 // 4, _CELL * len(shown)
    title = "Rows are labels, and columns are the model's answers."
    if len(shown) < len(totals):
        title += f" The {len(shown)} most confused of {len(totals)}."
    parts = [f'<text x="10" y="22" font-size="13">{title}</text>']
    for row, (intent, name) in enumerate(zip(shown, map(escape, names), strict=True)):
        y, along = top + row * _CELL, left + row * _CELL + 14
        parts.append(f'<text x="{left - 6}" y="{y + 17}" text-anchor="end">{name}</text>')
        parts.append(f'<text transform="translate({along},{top - 6}) rotate(-45)">{name}</text>')
        for column, answer in enumerate(shown):
            x = left + column * _CELL
            parts.append(_cell(x, y, cells[intent, answer], totals[intent], row == column))
    width, height = max(520, left + side + left * 3 // 4), top + side + 10
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="11">\n'
        f'<rect width="{width}" height="{height}" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _cell(x: int, y: int, count: int, total: int, right: bool) -> str:
    """Draw a cell: blue if right and orange if wrong, darker for a larger share of the row."""
    share = count / max(total, 1)
    fill = f"hsl({212 if right else 24},80%,{88 - 50 * share:.0f}%)" if count else "#f4f4f4"
    box = f'<rect x="{x}" y="{y}" width="{_CELL - 1}" height="{_CELL - 1}" fill="{fill}"/>'
    style = f'font-size="9" text-anchor="middle" fill="{"#fff" if share > 0.6 else "#000"}"'
    number = f'<text x="{x + 12.5}" y="{y + 16}" {style}>{count}</text>'
    return box + number if count else box


def _name(intent: str | None) -> str:
    name = intent_name(intent).replace("\ufffe", "").replace("\uffff", "")
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
