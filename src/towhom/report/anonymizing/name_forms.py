"""The ways in which names get written, and where a text has one.

Names and texts are cut into pieces: runs of letters, runs of digits, and single characters of
scripts without spaces. What lies between them is passed over, so `Ana Ruiz`, `ana_ruiz` and
`/home/ana.ruiz` all spell the form `anaruiz`.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from unicodedata import normalize

from towhom.names.cues import HAILS, HONORIFICS, ORDINARY, word_set
from towhom.names.roster import MIN_PREFIX, spellings
from towhom.report.anonymizing.pseudonyms import NEAR, Member
from towhom.script import LETTER, UNSPACED, fold, is_unspaced

_PIECE = re.compile(rf"(\d+|(?:(?![\d_]){LETTER}[\u00ad\u200b\u2060\ufeff]*)+|{UNSPACED})")
_ASCII_PIECE = re.compile(r"([A-Za-z]+|[0-9]+)")
_HUMP = re.compile(r"(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TIGHT_JOINT = re.compile(r"[-_.|^`'’\[\]{}\\/+=*~@:・]*")
_TRIMMED = re.compile(r"\A[\W_]+|[\W_]+\Z")
_WORD = re.compile(rf"(?:(?!_){LETTER})+|{UNSPACED}+")
_EAST_ASIAN_NAME = re.compile("[\u4e00-\u9fff\u3005]{2,5}|[\uac00-\ud7a3]{3}")
_SCRIPT_RUN = re.compile("[\u4e00-\u9fff\u3005]{2,}|[\u30a1-\u30fc]{3,}")
_UNACCENTED = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("łøđı", "lodi")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
_LONGEST_NAME, _LONGEST_PREFIX, _LONGEST_JOINT = 100, 16, 8
_SHORTEST_ID, _SHORTEST_INSIDE, _SHORTEST_SPLIT = 4, 5, 7

TAKE_A_PERSON = word_set("ask asked tell told cc thank ping pm met mr mrs ms dr prof")
SAYS = word_set("said says told wrote asked thinks thought suggested mentioned knows meant")
_BEFORE_A_NAME = HAILS | TAKE_A_PERSON


class Fit(IntEnum):
    """How much of a name a form is."""

    FULL = 0
    SHORT = 1
    """A first name or a surname."""
    PART = 2
    """Of a nick: `wren` in `BlueWren_42`."""
    PREFIX = 3


class Form:
    """One way of writing a name, and whose name it may be."""

    __slots__ = ("_seen", "fit", "key", "owners")

    def __init__(self, key: str) -> None:
        self.key, self.fit = key, Fit.PREFIX
        self.owners: dict[Member, Fit] = {}
        self._seen: list[tuple[list[int], list[Member]]] | None = None

    def give(self, member: Member, fit: Fit) -> None:
        self.owners[member] = min(fit, self.owners.get(member, fit))
        self.fit, self._seen = min(fit, self.fit), None

    def near(self, place: int) -> Member | None:
        """Of the owners who are near, the one whom it fits best, and then the latest heard."""
        for places, members in self._sightings():
            at = bisect_left(places, place)
            if at and place - places[at - 1] <= NEAR:
                return members[at - 1]
            if at < len(places) and places[at] - place <= NEAR:
                return members[at]
        return None

    def likeliest(self, place: int) -> Member:
        places, members = self._sightings()[0]
        return members[max(0, bisect_left(places, place) - 1)]

    def _sightings(self) -> list[tuple[list[int], list[Member]]]:
        if self._seen is None:
            self._seen = []
            for fit in sorted(set(self.owners.values())):
                at = {p: m for m, its in self.owners.items() if its is fit for p in m.places}
                places = sorted(at)
                self._seen.append((places, [at[place] for place in places]))
        return self._seen


Hit = tuple[int, int, Form]
"""Where a form starts and ends in a text."""


class Forms:
    """Finds any of any number of names in one pass over a text."""

    def __init__(self, is_everyday: Callable[[str], bool]) -> None:
        self._is_everyday = is_everyday
        self._forms: dict[str, Form] = {}
        self._openings: set[str] = set()  # the first pieces of forms that have more
        self._lengths: dict[str, set[int]] = {}  # of long forms, by their first letters
        self.spelled: set[str] = set()
        """Names as their owners write them, apart from case."""

    def get(self, key: str) -> Form | None:
        return self._forms.get(key)

    def learn(self, name: str, member: Member) -> None:
        name = name[:_LONGEST_NAME]
        if not name.isalnum():
            self.spelled.update(_TRIMMED.sub("", spelling) for spelling in spellings(name))
        for written, fit in dict.fromkeys(_variants(name)):
            self._add(written, member, fit)

    def learn_id(self, member: Member) -> None:
        key = member.key[:_LONGEST_NAME]
        if len(key) >= _SHORTEST_ID and key != member.names[0].casefold():
            self._add(key, member, Fit.FULL)
        if "@" in key or "~" in key:  # `@ana:example.org`, `ana@example.org`
            self.learn(re.split("[:@]", key.lstrip("@"))[0], member)

    def find(self, text: str) -> list[Hit]:
        """The longest form at each place, in order, but for everyday words in mid-sentence."""
        parts = _split(text)
        keys = list(map(plain, parts[1::2]))
        places = list(accumulate(map(len, parts)))
        hits, forms, openings, done, last = [], self._forms, self._openings, 0, len(keys) - 1
        for n, key in enumerate(keys):
            form, end = forms.get(key), places[2 * n + 1]
            if n < last and key in openings:
                longer = key + keys[n + 1]
                if longer in forms or longer in openings:
                    form, end = self._longest(text, keys, places, n) or (form, end)
            if form is None or places[2 * n] < done:
                continue
            if (
                0 < n < last
                and parts[2 * n] == " " == parts[2 * n + 2]
                and parts[2 * n + 1] == form.key
                and self._is_everyday(key)
                and keys[n - 1] not in _BEFORE_A_NAME
                and keys[n + 1] not in SAYS
            ):
                continue
            hits.append((places[2 * n], done := end, form))
        return hits

    def _longest(
        self, text: str, keys: list[str], places: list[int], first: int
    ) -> tuple[Form, int] | None:
        """A form of several pieces. Only its owner's own spelling may run over a comma."""
        key, found, is_spaced, is_broken = keys[first], None, False, False
        for n in range(first + 1, len(keys)):
            gap, start, end = places[2 * n - 1 : 2 * n + 2]
            if key not in self._openings or start - gap > _LONGEST_JOINT:
                break
            key += keys[n]
            if gap < start and not _TIGHT_JOINT.fullmatch(text, gap, start):
                is_spaced, is_broken = True, is_broken or not text[gap:start].isspace()
            form = self._forms.get(key)
            if not form or (form.fit is Fit.PREFIX and not text.startswith(HONORIFICS, end)):
                continue
            is_loose = is_broken or (is_spaced and len(key) < _SHORTEST_SPLIT)
            if not is_loose or fold(text[places[2 * first] : end]) in self.spelled:
                found = form, end
        return found

    def inside(self, key: str) -> Iterator[Form]:
        """The long forms within a longer word. Outside ASCII, shorter ones with an ending too."""
        if not key.isascii() and len(key) <= _SHORTEST_INSIDE + 1:
            form = self._forms.get(key[: _SHORTEST_INSIDE - 1])
            if form and form.fit < Fit.PREFIX and form.key != key:
                yield form
        for start in range(len(key) - _SHORTEST_INSIDE + 1):
            for length in sorted(self._lengths.get(key[start : start + _SHORTEST_INSIDE], ())):
                form = self._forms.get(key[start : start + length])
                if form and form.fit < Fit.PREFIX and form.key != key:
                    yield form

    def alias(self, key: str, form: Form) -> None:
        """Takes a longer word for a part of the name inside it."""
        for member in form.owners:
            self._give(key, member, Fit.PART)

    def _add(self, written: str, member: Member, fit: Fit) -> None:
        key = ""
        for piece in pieces(written):
            if key:
                self._openings.add(key)
            key += piece
        if not key:
            return
        if (form := self._forms.get(key)) and form.owners.get(member, Fit.PREFIX) <= fit:
            return
        self._give(key, member, fit)
        if len(key) >= _SHORTEST_INSIDE:
            self._lengths.setdefault(key[:_SHORTEST_INSIDE], set()).add(len(key))
        if fit <= Fit.SHORT and not key[0].isdigit():
            for end in range(2 if is_unspaced(key) else MIN_PREFIX, min(len(key), _LONGEST_PREFIX)):
                if key[:end] not in ORDINARY:
                    self._give(key[:end], member, Fit.PREFIX)

    def _give(self, key: str, member: Member, fit: Fit) -> None:
        if key not in self._forms:
            self._forms[key] = Form(key)
        self._forms[key].give(member, fit)


@lru_cache(maxsize=1 << 16)
def plain(piece: str) -> str:
    """Without case, width or accents."""
    folded = fold(piece)
    if folded.isascii():
        return folded
    return normalize("NFC", normalize("NFD", folded).translate(_UNACCENTED))


def pieces(text: str) -> list[str]:
    return list(map(plain, _split(text)[1::2]))


def _split(text: str) -> list[str]:
    """What precedes the first piece, that piece, what precedes the second, and so on."""
    return (_ASCII_PIECE if text.isascii() else _PIECE).split(text)


def _variants(name: str) -> Iterator[tuple[str, Fit]]:
    yield name, Fit.FULL
    if name.isalpha() and name.isascii() and name[1:].islower():
        return
    for spelling in spellings(name)[1:]:
        if not spelling.endswith(HONORIFICS):
            yield spelling, Fit.SHORT
    name = normalize("NFKC", name)
    if (spelled_out := name.translate(_UMLAUTS)) != name:
        yield from _variants(spelled_out)
    for word in _WORD.findall(name):
        if len(word) > 1 and not word.isdigit():
            yield word, Fit.SHORT if " " in name else Fit.PART
        for part in _split(_HUMP.sub(" ", word))[1::2]:
            if len(part) >= MIN_PREFIX and not part.isdigit():
                yield part, Fit.PART
        yield from ((run, Fit.SHORT) for run in _SCRIPT_RUN.findall(word))
        if _EAST_ASIAN_NAME.fullmatch(word):  # a family name of one or two, and a given name
            yield from ((part, Fit.SHORT) for part in (word[0], word[:2], word[-2:]))
