"""Read saved answers of an API: one page, pages joined or in a list, or bare entries."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from towhom.core.errors import Origin
from towhom.readers.json_stream import Cursor


class Found(NamedTuple):
    origin: Origin
    item: Any
    key: str
    """The key of the page's list that holds the item, or an empty string."""
    page: dict[str, Any]
    """The page's other keys. Those after the list are there once the page has been read."""


def entries(cursor: Cursor, lists: Collection[str]) -> Iterator[Found]:
    """Yield each entry, bare or in a page. A page is an object with one of these lists."""
    for sign in cursor.documents():
        are_pages = True
        for _ in cursor.places() if sign == "[" else [None]:
            origin, is_page = cursor.origin, False
            if not are_pages or cursor.peek() != "{":
                yield Found(origin, cursor.value(), "", {})
                continue
            rest: dict[str, Any] = {}
            for key in cursor.fields():
                if key in lists and cursor.peek() == "[":
                    is_page = True
                    yield from (Found(*item, key, rest) for item in cursor.items())
                else:
                    rest[key] = cursor.value()
            if not is_page:
                are_pages = False  # the others can be taken whole, which is faster
                yield Found(origin, rest, "", {})
