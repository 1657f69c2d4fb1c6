"""Which topic each message of a Telegram forum is in."""

from array import array

_PAGE = 1024
_MOST_PAGES = 8192


class Topics:
    """A forum's ids are consecutive, so pages of them take 4 bytes a message, and 32 MB at most."""

    def __init__(self) -> None:
        self._roots: list[int | None] = [None]
        self._pages: dict[int, array[int]] = {}
        self._numbers: dict[int, int] = {}

    def start(self, root: int) -> None:
        self._numbers[root] = len(self._roots)
        self._roots.append(root)

    def follow(self, message: int, target: int) -> int | None:
        """Puts a message in the topic of the one that it points to, and gives that topic's id."""
        if not (number := self._numbers.get(target)):
            page = self._pages.get(target // _PAGE)
            if not (number := page[target % _PAGE] if page else 0):
                return None
        if (page := self._pages.get(message // _PAGE)) is None:
            if len(self._pages) >= _MOST_PAGES:
                del self._pages[next(iter(self._pages))]
            page = self._pages[message // _PAGE] = array("I", [0]) * _PAGE
        page[message % _PAGE] = number
        return self._roots[number]
