"""The errors that towhom raises for input it cannot use. Each message ends with the fix."""

import msgspec


class Origin(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """Where a message was read: a file and its line, or a place in a Python list."""

    source: str
    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.source}, {self.unit} {self.number}" if self.unit else self.source


class TowhomError(Exception):
    """Base class of every error that the user can put right."""


class ChatFormatError(TowhomError, ValueError):
    """A chat, or its labels, cannot be read."""


class UnknownMessageError(TowhomError, LookupError):
    """A room has no message with this id: it never came, was deleted or is too old."""


class ModelError(TowhomError):
    """A model is missing, damaged or too new, or cannot be trained."""


def excerpt(value: object, limit: int = 60) -> str:
    """Quote a value for an error: short, on one line, with control codes escaped."""
    shown = repr(value[: limit + 1] if isinstance(value, str) else value)
    return shown if len(shown) <= limit + 2 else shown[:limit] + "…"
