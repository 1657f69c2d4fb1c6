"""Decides which stretches of a chat's texts give someone away, and what stands in for each."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from towhom.conversation import AnalyzedMessage, person_of
from towhom.names import cues
from towhom.report.anonymizing import private_details as details
from towhom.report.anonymizing.name_forms import Fit, Form, Forms, Hit, pieces, plain
from towhom.report.anonymizing.name_or_word import (
    Habits,
    Occurrence,
    Usage,
    is_everyday,
    usage_anywhere,
)
from towhom.report.anonymizing.pseudonyms import Cast, Member
from towhom.script import LETTER, UNSPACED, fold, is_unspaced

_EVENT_WORDS = cues.word_set(
    "joined joins parts quits quit left known kicked banned pinned invited added removed created",
    "topic group member members message messages calls encrypted renamed icon description",
)
_APPS = ("whatsapp", "teams")  # the speakers of their own events
_WORD = re.compile(rf"{LETTER}+(?:\.\d+)*|{UNSPACED}+")
_SURNAME = re.compile(r" ([A-ZÀ-Þ][^\W\d_]+)")
_OPENING_CALL = re.compile(r"([^\s:,@]{4,30}) ?[:,](?: |\Z)")
_SIGNS_CALLED = re.compile(r"(?<=@)[^\w\s@:,]+|\A[^\w\s@:,]+(?=[:,])")
_NICK_SUFFIX = re.compile(r"[_`^]*\d*_*")
_DECORATION = re.compile(r"([\W_]*).*[^\W_]([\W_]*)", re.DOTALL)
_RECENT_LINES, _SIMILAR, _LONGEST_WORD = 30, 0.75, 100


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Redactor:
    """Reads the whole chat first, since a name may be written long before its owner speaks."""

    def __init__(self, rows: Sequence[AnalyzedMessage]) -> None:
        self.cast, self._rows = Cast(rows), rows
        self._forms, self._habits = Forms(is_everyday), Habits(len(rows))
        self._by_number: dict[str, Member] = {}
        self._by_signs: dict[str, Member] = {}  # names without a letter or digit
        self._decorations: dict[Member, tuple[str, str]] = {}
        for member in self.cast.members.values():
            if member.key not in _APPS:
                self._forms.learn_id(member)
                for name in member.names:
                    self._learn(name, member)
        self._meet_strangers()
        self._learn_compounds()
        self._hits = [self._forms.find(row.text) for row in rows]
        for row, hits, place in zip(rows, self._hits, self.cast.places, strict=True):
            if row.kind == "message":
                self._habits.note(row.text, hits, row.speaker, place)

    def edits(self, number: int, text: str | None = None) -> list[Edit]:
        """The changes to a row's text, or to another `text` of that row. In order, and apart."""
        row = self._rows[number]
        hits = self._hits[number] if text is None else self._forms.find(text)
        is_event = text is None and row.kind == "event"
        text = row.text if text is None else text
        edits = [*self._contacts(text), *self._names(text, hits, number)]
        if is_event:
            edits = [*self._event_parts(row), *edits, *_unfamiliar_words(text)]
        elif all(edit.start > 1 for edit in edits):
            edits += self._misspelled_call(text, number)
        return _apart(text, edits) if len(edits) > 1 else edits

    def names_someone(self, label: str, words_too: bool) -> bool:
        """Whether an id or a channel's name has a known name or number inside."""
        numbers = (details.subscriber(run) for run in re.findall(r"\d{7,}", label))
        if any(number in self._by_number for number in numbers):
            return True
        if label.replace(".", "", 1).isdigit():
            return False
        forms = [form for _, _, form in self._forms.find(label)]
        words_too |= 1 < len(forms) == len(pieces(label))  # `#bill-mark`
        for form in forms:
            if form.fit <= Fit.PART and not (form.key.isdigit() and is_everyday(form.key)):
                is_whole = words_too and form.fit <= Fit.SHORT and len(form.key) > 1
                if is_whole or self._habits.usage(form) is Usage.NOTHING_ELSE:
                    return True
        has_contact = any(True for _ in self._contacts(label))
        return has_contact or any(map(self._name_inside, pieces(label)))

    def _learn(self, name: str, member: Member) -> None:
        self._forms.learn(name, member)
        if len(number := details.subscriber(name)) >= 7 and not any(map(str.isalpha, name)):
            self._by_number[number] = member
        if not (around := _DECORATION.fullmatch(name[:_LONGEST_WORD])):
            self._by_signs[name] = member
        elif around[1] or around[2]:
            self._decorations[member] = (around[1].lstrip("@"), around[2])

    def _meet_strangers(self) -> None:
        """People who appear only in a text: in an event, or after an `@`."""
        for row, place in zip(self._rows, self.cast.places, strict=True):
            names = details.named_in_event(row.text) if row.kind == "event" else []
            if "@" in row.text or "＠" in row.text:
                names += filter(None, map(self._stranger, details.HANDLE.finditer(row.text)))
            if not names:
                continue
            keys = [self.cast.key_of(mention, row) for mention in row.mentions]
            silent = [key for key in keys if key and key not in self.cast.speakers]
            for name in names:
                form = self._forms.get("".join(pieces(name)))
                key = name.casefold()
                if form and form.fit is Fit.FULL and row.kind != "event":
                    continue
                if len(names) == len(silent) == 1:  # the platform gave this one's id
                    key = silent[0]
                elif form and " " in name and form.fit is Fit.FULL:
                    key = next(m.key for m, fit in form.owners.items() if fit is Fit.FULL)
                self._learn(name, self.cast.meet(key, name, place))

    def _stranger(self, handle: re.Match[str]) -> str | None:
        name, text, start = handle[1][:_LONGEST_WORD], handle.string, handle.start(1)
        if fold(name) in cues.ROOM or fold(name) in cues.ANNOTATIONS:
            return None
        surname = _SURNAME.match(text, handle.end()) if name.istitle() else None
        if surname and usage_anywhere(plain(surname[1])):
            surname = None
        for begin, end, form in self._forms.find(text[start : start + _LONGEST_WORD])[:1]:
            if not name[:begin].strip("_") and (is_unspaced(name) or not name[end:].strip("_")):
                first = next(iter(form.owners))
                if surname and first.key not in self.cast.speakers:
                    self._learn(name + surname[0], first)
                return None
        if is_unspaced(name):
            return re.split("|".join(cues.HONORIFICS), name)[0] or name
        return name + surname[0] if surname else name

    def _learn_compounds(self) -> None:
        """Words that are made from a name: `anaruizblog`, `Marcinowi`."""
        written = {word for row in self._rows for word in row.text.split()}
        words = set(pieces(" ".join(written)))
        found = [(word, self._name_inside(word)) for word in sorted(words)]
        for word, form in found:
            if form and not self._forms.get(word):
                self._forms.alias(word, form)

    def _name_inside(self, word: str) -> Form | None:
        if word.isdigit() or len(word) > _LONGEST_WORD:
            return None
        for form in self._forms.inside(word):
            if form.fit <= Fit.SHORT and not (usage_anywhere(form.key) or usage_anywhere(word)):
                return form
        return None

    def _contacts(self, text: str) -> Iterator[Edit]:
        for address in details.mail_addresses(text):
            form = self._forms.get("".join(pieces(address[0])))
            owner = form.likeliest(0) if form and form.fit is Fit.FULL else None
            yield Edit(*address.span(), self.cast.pseudonym(owner.key) if owner else "[email]")
        for number in details.long_numbers(text):
            if owner := self._by_number.get(details.subscriber(number[0])):
                yield Edit(*number.span(), self.cast.pseudonym(owner.key))
            elif details.is_phone(number[0]):
                yield Edit(*number.span(), "[phone]")
        if self._by_signs:
            for signs in _SIGNS_CALLED.finditer(text):
                if owner := self._by_signs.get(signs[0]):
                    yield Edit(*signs.span(), self.cast.pseudonym(owner.key))

    def _event_parts(self, row: AnalyzedMessage) -> Iterator[Edit]:
        if row.speaker and row.text.startswith(f"{row.speaker} "):
            yield Edit(0, len(row.speaker), self.cast.pseudonym(person_of(row).key))
        if (nick := details.NEW_NICK.search(row.text)) and nick[1].casefold() in self.cast.members:
            yield Edit(*nick.span(1), self.cast.pseudonym(nick[1].casefold()))
        yield from (Edit(*mask.span(), "") for mask in details.host_masks(row.text))

    def _names(self, text: str, hits: list[Hit], number: int) -> Iterator[Edit]:
        row, place = self._rows[number], self.cast.places[number]
        addressees = [self.cast.members[key] for key in row.addressee_ids[:20]]
        for hit in hits:
            start, end, form = hit
            usage, fits = self._habits.usage(form), form.owners
            is_word = usage is Usage.EVERYDAY and text[start - 1 : start] != "@"
            if is_word and form.fit > Fit.SHORT and fits.keys().isdisjoint(addressees):
                continue
            near, is_called = form.near(place), False
            if is_word and near is None and not _stands_out(text, start, end):
                continue
            for member in addressees:
                if member in fits and (near is None or fits[member] <= fits[near]):
                    near, is_called = member, True
                    break
            owner = near or form.likeliest(place)
            is_decorated = self._is_decorated(text, start, end, owner)
            if is_decorated or self._is_name(text, hit, usage, near, is_called):
                yield self._edit(text, start, end, owner)

    def _is_decorated(self, text: str, start: int, end: int, member: Member) -> bool:
        """`dan_` and `[dan]` are nobody's word."""
        if member not in self._decorations:
            return False
        lead, trail = self._decorations[member]
        whole = text[max(0, start - len(lead)) : end + len(trail)]
        is_alone = not text[end + len(trail) : end + len(trail) + 1].isalnum()
        return is_alone and bool((lead + trail).strip(".!? ")) and whole in member.names

    def _is_name(
        self, text: str, hit: Hit, usage: Usage, near: Member | None, called: bool
    ) -> bool:
        start, end, form = hit
        written, fit = text[start:end], form.owners[near] if near else None
        if not written.isalnum() and len(words := pieces(written)) > 1:
            if fold(written) in self._forms.spelled and len(form.key) > 3:
                usage = min(usage, Usage.WORD if usage_anywhere(form.key) else Usage.NOTHING_ELSE)
            elif all(map(usage_anywhere, words)) and not is_unspaced(written):
                usage = Usage.EVERYDAY  # "help me" is not `help_me`
        if usage is Usage.NOTHING_ELSE and form.fit <= Fit.SHORT:
            return True
        is_proper = written.istitle() and self._habits.is_proper_noun(form)
        return Occurrence(text, hit).is_name(usage, fit, called, is_proper)

    def _edit(self, text: str, start: int, end: int, member: Member) -> Edit:
        """Takes in the signs that belong to the name, a nick's suffix and a handle's server."""
        lead, trail = self._decorations.get(member, ("", ""))
        if text.endswith(lead, 0, start):
            start -= len(lead)
        if text.startswith(trail, end):
            end += len(trail)
        suffix = _NICK_SUFFIX.match(text, end)
        if suffix and not text[suffix.end() : suffix.end() + 1].isalpha() and "`" not in suffix[0]:
            end = suffix.end()
        if (
            start
            and (handle := details.HANDLE.match(text, start - 1))
            and not is_unspaced(handle[1])
        ):
            end = max(end, handle.end())
        return Edit(start, end, self.cast.pseudonym(member.key))

    def _misspelled_call(self, text: str, number: int) -> list[Edit]:
        call = _OPENING_CALL.match(text)
        if not call or usage_anywhere(word := fold(call[1])):
            return []
        matcher = SequenceMatcher(b=word)
        recent = reversed(self._rows[max(0, number - _RECENT_LINES) : number])
        for earlier in {row.speaker: row for row in recent}.values():
            matcher.set_seq1(fold(earlier.speaker[:_LONGEST_WORD]))
            if matcher.quick_ratio() >= _SIMILAR and matcher.ratio() >= _SIMILAR:
                return [Edit(0, call.end(1), self.cast.pseudonym(person_of(earlier).key))]
        return []


def _stands_out(text: str, start: int, end: int) -> bool:
    """A word that could not be the name of someone far away does not."""
    written = text[start:end]
    if not written.isalnum() or (written.istitle() and len(written) > 1):
        return True
    return text.startswith((":", "_", "]"), end) or text.endswith(("/", "\\", "~"), 0, start)


def _unfamiliar_words(event: str) -> Iterator[Edit]:
    """Events name people in any language and layout, so only the commonest words stay."""
    for word in _WORD.finditer(event):
        key = plain(word[0])
        if not (key in _EVENT_WORDS or is_everyday(key)) or is_unspaced(key):
            yield Edit(*word.span(), "…")


def _is_same_name(text: str, first: Edit, second: Edit) -> bool:
    """A surname before a first name, or a run of words left out."""
    return first.text == second.text and text[first.end : second.start] in ("", " ", "_", "-")


def _apart(text: str, edits: list[Edit]) -> list[Edit]:
    """Of edits that overlap, the one that starts first, or is listed first, covers them all."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit.start):
        if kept and (edit.start < kept[-1].end or _is_same_name(text, kept[-1], edit)):
            kept[-1] = kept[-1]._replace(end=max(edit.end, kept[-1].end))
        else:
            kept.append(edit)
    return kept
