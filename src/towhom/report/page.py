"""The page: one file that holds the chat, and the script and styles in `assets`."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any, BinaryIO

from towhom.conversation import DOUBTFUL, AnalyzedMessage
from towhom.report.facts import LINKS, Chat, Fact
from towhom.report.figures import WAIT_STEPS
from towhom.writers.jsonl import to_json

_STYLES = ("theme", "frame", "messages", "overview", "correcting")
_SCRIPTS = (
    *("elements", "wording", "chat", "links", "filters", "sums", "download"),
    *("list", "arcs", "messages", "charts", "overview", "correcting", "views", "keys", "start"),
)
"""They share one scope, in this order."""


def write_page(chat: Chat, file: BinaryIO, title: str) -> None:
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    before, after = (
        Template(part).substitute(policy=policy, style=style, script=script).encode()
        for part in _asset("page.html").split("$chat")
    )
    # All that users wrote is in this JSON, where without a `<` nothing can end the element.
    file.writelines([before, to_json(_data(chat, title)).replace(b"<", rb"\u003c"), after])


def _asset(name: str) -> str:
    return (files("towhom.report") / "assets" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _data(chat: Chat, title: str) -> dict[str, Any]:
    """Each field of the messages is one list, which a browser reads faster than objects."""
    facts, rows = chat.facts, [fact.row for fact in chat.facts]
    channels = {name: number for number, name in enumerate(chat.channels)}
    roots = {(row.channel, row.thread_root) for row in rows}
    authors: dict[tuple[str, str | None, bool], int] = {}
    stated = {
        "id": [row.id for row in rows],
        "channel": [channels[row.channel] for row in rows],
        "author": [
            authors.setdefault((row.speaker, row.speaker_id, row.bot), len(authors)) for row in rows
        ],
        "text": [row.text for row in rows],
        "time": [row.time for row in rows],
        "mentions": [row.mentions for row in rows],
        "threadRoot": [row.thread_root for row in rows],
    }
    found = {
        "speaker": [_or_minus_one(fact.speaker) for fact in facts],
        "addressees": [fact.addressees for fact in facts],
        "parent": [_or_minus_one(fact.parent) for fact in facts],
        "link": [LINKS.index(fact.link) for fact in facts],
        "probability": [row.reply_probability for row in rows],
        "candidates": [_candidates(chat, fact) for fact in facts],
        "thread": [fact.thread for fact in facts],
        "staysInThread": [  # the platform's own threads outrank any link
            int(r.thread_root is not None or (r.thread == r.id and (r.channel, r.id) in roots))
            for r in rows
        ],
        "opens": [int(fact.opens) for fact in facts],
        "asks": [int(fact.asks) for fact in facts],
        "answers": [int(fact.answers) for fact in facts],
        "answer": [_or_minus_one(fact.answer) for fact in facts],
        "wait": [_or_minus_one(fact.wait) for fact in facts],
    }
    parses = [_parse(row) for row in rows]
    return {
        "title": title,
        "fingerprint": sha256(to_json([chat.channels, list(authors), stated])).hexdigest(),
        "doubtful": DOUBTFUL,
        "linkKinds": LINKS,
        "waitSteps": WAIT_STEPS,
        "channels": chat.channels,
        "people": [person.name for person in chat.people],
        "authors": list(authors),
        "parses": parses if any(parses) else None,
        "messages": stated | found,
    }


def _or_minus_one(number: float | None) -> float:
    return -1 if number is None else number


def _parse(row: AnalyzedMessage) -> tuple[str | None, list[tuple[str, str]]] | None:
    if row.intent_probability is None:
        return None
    return row.intent, [(slot.name, slot.value) for slot in row.slots or ()]


def _candidates(chat: Chat, fact: Fact) -> list[float]:
    """A place and a probability for each, one after the other."""
    places, flat = chat.places[fact.row.channel], list[float]()
    if fact.speaker is not None and fact.row.reply_source == "model":
        for id, probability in fact.row.reply_candidates or ():
            if id is None or id in places:
                flat += (-1 if id is None else places[id], probability)
    return flat
