"""Read DSTC-2 as the Booking task of Gupta et al. (2019): see docs/research/casa.md."""

import re
from collections.abc import Iterator

from msgspec import Struct

from towhom.core.errors import ChatFormatError
from towhom.datasets.intents.bot import Bot, Example, SlotSpan
from towhom.datasets.intents.entities import is_free
from towhom.datasets.intents.files import File

_SLOTS = ("food", "area", "pricerange")
_PRECEDENCE = "bye reqalts negate affirm confirm request inform thankyou hello"
_ARGUMENTS = {
    "inform": (*_SLOTS, "this"),
    "confirm": _SLOTS,
    "request": (*_SLOTS, "phone", "addr", "postcode"),
}
_BOT_ACTS = {
    "Confirm": {"expl-conf", "confirm-domain"},
    "ElicitSlot": {"request", "select"},
    "Inform": {"offer", "inform", "canthelp", "canthelp.exception"},
}


class _Act(Struct):
    act: str
    slots: list[tuple[str, str | int]] = []

    @property
    def subject(self) -> str:
        """Return the slot that the act is about. A request names that as its value."""
        name, value = self.slots[0] if self.slots else ("", "")
        return str(value) if name == "slot" else name


class _Output(Struct, rename="kebab"):
    dialog_acts: list[_Act]
    transcript: str = ""


class _Logged(Struct):
    output: _Output


class _Log(Struct):
    turns: list[_Logged]


class _Semantics(Struct):
    json: list[_Act]


class _Labelled(Struct):
    transcription: str
    semantics: _Semantics


class _Labels(Struct):
    turns: list[_Labelled]


def read(files: list[File], bot: Bot, resolve: bool = False) -> Iterator[File]:
    """Read the listed calls. With `resolve`, "any" informs of the slot that the bot asked about."""
    by_path = {file.path: file for file in files}
    for listing in files:
        if not (split := re.fullmatch(r"dstc2_(train|dev|test)\.flist", listing.path.name)):
            continue
        for call in listing.text.lower().split():
            folder = listing.path.parent.parent.parent / "data" / call
            log, labels = by_path.get(folder / "log.json"), by_path.get(folder / "label.json")
            if log is None or labels is None:
                raise ChatFormatError(f"{listing.name}: the call {call} is missing. Copy it again.")
            bot.add(_examples(log, labels, resolve), split[1])
            yield from (log, labels)
        yield from (file for file in files if file.path.parent == listing.path.parent)


def _examples(log: File, labels: File, resolve: bool) -> Iterator[Example]:
    logged, labelled = log.as_(_Log, "a DSTC-2 log"), labels.as_(_Labels, "DSTC-2 labels")
    for before, turn in zip(logged.turns, labelled.turns, strict=False):
        text, acts, output = turn.transcription, turn.semantics.json, before.output
        if intent := _intent(acts):
            asked = (a for a in output.dialog_acts if a.act in ("request", "select", "expl-conf"))
            if resolve and intent == "inform_this":
                intent = f"inform_{next((a.subject for a in asked if a.subject in _SLOTS), 'this')}"
            done = {act.act for act in output.dialog_acts}
            act = next((name for name, kinds in _BOT_ACTS.items() if kinds & done), "ElicitIntent")
            yield Example(text, intent, _spans(text, acts), labels.at(text), act, output.transcript)


def _intent(acts: list[_Act]) -> str | None:
    for kind in _PRECEDENCE.split():
        for act in (act for act in acts if act.act == kind):
            if kind not in _ARGUMENTS:
                return kind
            if act.subject in _ARGUMENTS[kind]:
                return f"{kind.replace('request', 'request_slot')}_{act.subject}"
    return None


def _spans(text: str, acts: list[_Act]) -> tuple[SlotSpan, ...]:
    """Find each value's first free place. Longer ones go first: "north american", then "north"."""
    values = [
        (name, str(value))
        for act in acts
        for name, value in act.slots
        if act.act in ("inform", "confirm", "deny") and name in _SLOTS and value != "dontcare"
    ]
    spans: list[SlotSpan] = []
    for name, value in sorted(values, key=lambda pair: -len(pair[1])):
        for found in re.finditer(rf"\b{re.escape(value)}\b", text):
            if is_free(span := SlotSpan(name, *found.span()), spans):
                spans.append(span)
                break
    return tuple(spans)
