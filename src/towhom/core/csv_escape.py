"""Keep a spreadsheet from running a cell as a formula, in a way that can be undone."""

import re

_START = r"\A(?='*(?:[\t\r\n]|\s*[-=+@＝＋－＠]))"
# A spreadsheet that expects another delimiter starts a cell inside the text. `;-)` is left alone.
_INSIDE = r"(?<=[;\t])(?='*+(?:=|[-+@][\w.]++[(|]))"
_DANGER = re.compile(f"{_START}|{_INSIDE}")
_DEFUSED = re.compile(f"(?:{_START}|{_INSIDE})'")


def defuse(cell: str) -> str:
    """Put an apostrophe before a possible formula, and before what already looks defused."""
    return _DANGER.sub("'", cell)


def restore(cell: str) -> str:
    return _DEFUSED.sub("", cell) if "'" in cell else cell
