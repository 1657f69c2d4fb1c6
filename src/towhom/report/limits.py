"""How much one page holds."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from towhom.core.errors import TowhomError
from towhom.core.messages import AnalyzedMessage, Message

MOST_MESSAGES = 250_000
MOST_CHARACTERS = 50_000_000

M = TypeVar("M", Message, AnalyzedMessage)


def fitting_a_page(messages: Iterable[M], with_text: bool = True) -> Iterator[M]:
    """Yield the messages, and raise as soon as they are too much for one page."""
    characters = 0
    for count, message in enumerate(messages, 1):
        characters += len(message.text) if with_text else 0
        if count > MOST_MESSAGES:
            raise _too_large(f"{MOST_MESSAGES:,} messages")
        if characters > MOST_CHARACTERS:
            raise _too_large(f"{MOST_CHARACTERS:,} characters of text")
        yield message


def _too_large(limit: str) -> TowhomError:
    return TowhomError(
        f"Expected at most {limit} for one page, found more. Narrow the chat with --channel, "
        "--since or --until, or write the figures to a .json file, which has no limit."
    )
