"""Work out which topic each message of a Telegram forum is in."""

from array import array
from collections import Counter
from math import inf

from towhom.core.messages import Message

_PAGE = 1024
_MAX_PAGES = 8192
_FEW, _MANY = 3, 8


class Forum:
    """A post in a topic is exported as a reply to the message that created the topic.

    If that message is older than the export, only the number of such replies shows what it was.
    """

    def __init__(self, chat_type: str) -> None:
        self._may_be_forum = "supergroup" in chat_type or not chat_type
        self._created: set[int] = set()
        self._early_parents = Counter[int]()
        self._lowest, self._count = inf, 0
        self._topics: _Topics | None = None
        self._earlier: list[tuple[float, float]] = []
        self._span = inf, -inf

    def start_file(self) -> None:
        """Set aside the span of ids noted so far, which an overlapping export may give again."""
        self._earlier.append(self._span)
        self._span = inf, -inf

    def note(self, message: int, parent: int | None, starts_topic: bool) -> None:
        """Record a message's link. Call this for every message before `place` is called for any."""
        if starts_topic:
            self._created.add(message)
        for first, last in self._earlier:
            if first <= message <= last:
                return
        self._span = min(self._span[0], message), max(self._span[1], message)
        self._lowest, self._count = min(self._lowest, message), self._count + 1
        if parent and parent < self._lowest and self._may_be_forum:
            self._early_parents[parent] += 1

    def place(self, message: Message) -> None:
        """Set a message's topic, and drop a link that only stood for the topic."""
        if not message.id.isdecimal():  # another export's channel of the same name
            return
        if self._topics is None:
            self._topics = _Topics()
            for root in self._created.union(filter(self._was_topic, self._early_parents)):
                self._topics.start(root)
        if int(message.id) in self._created:
            message.thread_root = message.id
        elif message.reply_to and message.reply_to.isdecimal():
            topic = self._topics.follow(int(message.id), int(message.reply_to))
            message.thread_root = None if topic is None else str(topic)
        if message.kind == "event" or message.reply_to == message.thread_root:
            message.reply_to = None

    def _was_topic(self, parent: int) -> bool:
        posts = self._early_parents[parent]
        is_likely = bool(self._created) or 2 * posts >= self._count
        return parent < self._lowest and posts >= (_FEW if is_likely else _MANY)


class _Topics:
    """Each message's topic, in pages of consecutive ids: 4 bytes a message, and 32 MB at most."""

    def __init__(self) -> None:
        self._roots: list[int | None] = [None]
        self._pages: dict[int, array[int]] = {}
        self._numbers: dict[int, int] = {}

    def start(self, root: int) -> None:
        self._numbers[root] = len(self._roots)
        self._roots.append(root)

    def follow(self, message: int, target: int) -> int | None:
        """Put a message in the topic of the one that it points to, and return that topic's id."""
        if not (number := self._numbers.get(target)):
            page = self._pages.get(target // _PAGE)
            if not (number := page[target % _PAGE] if page else 0):
                return None
        if (page := self._pages.get(message // _PAGE)) is None:
            if len(self._pages) >= _MAX_PAGES:
                del self._pages[next(iter(self._pages))]
            page = self._pages[message // _PAGE] = array("I", [0]) * _PAGE
        page[message % _PAGE] = number
        return self._roots[number]
