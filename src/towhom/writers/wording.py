"""The wording of the thread view, which a terminal and a notebook share."""

from collections.abc import Sequence

from towhom.core.analysis import Thread
from towhom.core.messages import DOUBTFUL, AnalyzedMessage, ReplyCandidate
from towhom.core.parses import IntentCandidate
from towhom.core.text import one_line, printable

_LONGEST_ID, _LONGEST_TEXT = 8, 2000
_WORTH_SHOWING = 0.1


def thread_facts(thread: Thread) -> list[str]:
    """Return the parts of a heading: the thread's size, day, channel and people."""
    first, count = thread.messages[0], len(thread.messages)
    facts = ["1 message" if count == 1 else f"{count} messages"]
    if first.id != thread.id:
        facts[0] += " more"
    if first.time and first.time.year > 1970:
        facts.append(first.time.date().isoformat())
    if thread.channel:
        facts.append(one_line(thread.channel))
    facts.append(one_line(", ".join(thread.speakers[:20])))
    return facts


def speaker_name(message: AnalyzedMessage) -> str:
    return one_line(message.speaker[:100])


def addressee_names(message: AnalyzedMessage) -> str:
    return one_line(", ".join(message.addressees)[:200])


def shown_text(message: AnalyzedMessage) -> str:
    cut = "…" if len(message.text) > _LONGEST_TEXT else ""
    return printable(message.text[:_LONGEST_TEXT]).strip().expandtabs(4) + cut


def skipping_reply(message: AnalyzedMessage, previous: str | None) -> str:
    """Return a note of a message's parent, unless that is the `previous` one in its thread."""
    if message.reply_to is None or message.reply_to == previous:
        return ""
    return f"↩{short_id(message.reply_to)}{'?' if message.reply_probability < DOUBTFUL else ''}"


def candidate_note(candidate: ReplyCandidate) -> str:
    id, probability = candidate
    return f"[{'start' if id is None else short_id(id)}:{probability:.0%}]"


def short_id(id: str) -> str:
    """Shorten an id to its end, where most differ, or Slack's to the end of its seconds."""
    id = one_line(id)
    if len(id) > _LONGEST_ID and id[-7:-6] == "." and id.replace(".", "", 1).isdigit():
        id = id[:-7]
    return id if len(id) <= _LONGEST_ID else "…" + id[1 - _LONGEST_ID :]


def intent_name(intent: str | None) -> str:
    return "(out of scope)" if intent is None else one_line(intent)


def close_intents(intent: str | None, ranking: Sequence[IntentCandidate]) -> list[str]:
    return [
        f"or {intent_name(other)} {chance:.0%}"
        for other, chance in ranking
        if other != intent and chance >= _WORTH_SHOWING
    ]
