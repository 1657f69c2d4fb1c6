"""The one for whom a live room listens."""

from collections.abc import Iterable

from towhom.core.errors import TowhomError, excerpt
from towhom.core.messages import Person
from towhom.core.text import fold, whole_characters

MOST_NAMES, LONGEST_NAME = 20, 100


class Me:
    """A name with its aliases and ids. `person` is who answers to them, once they have spoken."""

    def __init__(self, names: str | Iterable[str], person: Person | None = None) -> None:
        self.names = _checked(names)
        if person and fold(person.name) not in map(fold, self.names):
            self.names += (person.name,)
        self.has_spoken = person is not None
        self.person = person or Person(self.names[0].casefold(), self.names[0])
        self._folded = frozenset(map(fold, (*self.names, self.person.key)))

    def __contains__(self, person: Person) -> bool:
        return fold(person.key) in self._folded or fold(person.name).lstrip("@") in self._folded


def _checked(names: object) -> tuple[str, ...]:
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    given = [str(name) if type(name) is int and abs(name) < 10**30 else name for name in given]
    found = [name.strip().lstrip("@") if isinstance(name, str) else "" for name in given]
    usable = all(fold(name).strip(" @") and len(name) <= LONGEST_NAME for name in found)
    if not (usable and 0 < len(found) <= MOST_NAMES):
        raise TowhomError(
            f"Expected 'me' to be a name, or up to {MOST_NAMES} names, of 1 to {LONGEST_NAME} "
            f"characters, found {excerpt(names)}. Give the bot's name, then any aliases and ids."
        )
    return tuple(whole_characters(name) for name in dict.fromkeys(found))
