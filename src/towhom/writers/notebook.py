"""The thread view as HTML, for a notebook.

Styles are inline, so they touch nothing else on the page and outlast a sanitizer that drops style
elements. Text keeps the theme's colour. Without any style, the table and its signs still tell all.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape

from towhom.core.analysis import Thread
from towhom.core.messages import DOUBTFUL, AnalyzedMessage
from towhom.core.text import one_line
from towhom.writers import wording

MOST_MESSAGES, MOST_OF_A_THREAD, MOST_CHARACTERS = 200, 40, 400_000
_MOST_NOTES, _LONGEST_NOTE = 20, 200
_COLOURS = ("#1791a6", "#c457b8", "#35964a", "#b07d0e", "#4c84ea", "#e05a52")  # for either theme
_CELL = "padding:1px 6px;border:0;vertical-align:top;text-align:left;"
_DIM = "opacity:.7;"
_MATH_SIGN = re.compile(r"[$\\]")


def threads_html(threads: Sequence[Thread], attribute: str) -> str:
    """Render the start of the first threads, and point to `attribute` for the rest."""
    most = MOST_MESSAGES if len(threads) == 1 else MOST_OF_A_THREAD
    parts, shown, size = [], 0, 0
    for number, thread in enumerate(threads):
        if shown >= MOST_MESSAGES or size >= MOST_CHARACTERS:
            break
        if not thread.messages:
            continue
        colour, lines, previous = _COLOURS[number % len(_COLOURS)], [], None
        for message in thread.messages[: min(most, MOST_MESSAGES - shown)]:
            lines.append(_line(message, previous, colour))
            previous, size = message.id, size + len(lines[-1])
            if size >= MOST_CHARACTERS:
                break
        parts.append(_thread(thread, lines, colour))
        shown, size = shown + len(lines), size + len(parts[-1]) - sum(map(len, lines))
    total = sum(len(thread.messages) for thread in threads)
    if not total:
        parts.append(f'<p style="{_DIM}">No spoken messages.</p>')
    elif shown < total:
        in_threads = f", in {len(parts):,} of {len(threads):,} threads" if len(threads) > 1 else ""
        parts.append(
            f"<p>Showing {shown:,} of {total:,} messages{in_threads}. For the other "
            f"{total - shown:,}, look at <code>.{attribute}</code>, or write a page of the whole "
            "chat with <code>towhom report</code>.</p>"
        )
    return f'<div class="tex2jax_ignore mathjax_ignore" dir="ltr">{"".join(parts)}</div>'


def _thread(thread: Thread, lines: list[str], colour: str) -> str:
    facts = wording.thread_facts(thread)
    title = _text(wording.short_id(thread.id))
    about = "".join(f" · {_text(_cut(fact))}" for fact in facts)
    left_out = len(thread.messages) - len(lines)
    more = f'<div style="padding:0 6px;{_DIM}">… and {left_out:,} more</div>' if left_out else ""
    return (
        f'<div style="border-left:3px solid {colour};margin:0 0 12px;padding-left:4px">'
        f'<div style="padding:0 6px"><b style="color:{colour}">Thread {title}</b>'
        f'<span style="{_DIM}">{about}</span></div>'
        '<table style="border:0;border-collapse:collapse;margin:2px 0;table-layout:auto;'
        f'width:100%;color:inherit;font-size:inherit">{"".join(lines)}</table>{more}</div>'
    )


def _line(message: AnalyzedMessage, previous: str | None, colour: str) -> str:
    clock = f" {message.time:%H:%M}" if message.time else ""
    whom = _text(wording.addressee_names(message)) if message.addressees else _dim("room")
    if (chance := message.addressee_probability) < DOUBTFUL:
        whom += f'<b style="color:{_COLOURS[3]}" title="{chance:.0%} likely">?</b>'
    notes = [wording.skipping_reply(message, previous)]
    notes += map(wording.candidate_note, (message.reply_candidates or [])[:_MOST_NOTES])
    text = _text(wording.shown_text(message)).replace("\n", "<br>")
    body = " ".join([f'<span style="white-space:pre-wrap">{text}</span>', *map(_dim, notes)])
    if message.intent_probability is not None and (parse := " &nbsp;".join(_parse(message))):
        body += f"<div>{parse}</div>"
    return (
        '<tr style="background:none;color:inherit">'
        f'<td style="{_CELL}{_DIM}width:6em;white-space:nowrap">'
        f"{_text(wording.short_id(message.id))}{clock}</td>"
        f'<td style="{_CELL}width:24%;overflow-wrap:anywhere">'
        f'<b style="color:{colour}">{_text(wording.speaker_name(message))}</b> → {whom}</td>'
        f'<td style="{_CELL}overflow-wrap:anywhere">{body.rstrip()}</td></tr>'
    )


def _parse(message: AnalyzedMessage) -> Iterator[str]:
    """Yield the HTML of the intent, the slots, and any other intent that came close."""
    if ranking := message.intent_ranking or []:
        name, chance = _cut(wording.intent_name(message.intent)), message.intent_probability
        yield f'<b style="color:{_COLOURS[0]}">{_text(name)}</b> {_dim(f"{chance:.0%}")}'
    for slot in (message.slots or [])[:_MOST_NOTES]:
        value = _text(one_line(_cut(slot.value)))
        yield f'{_dim(one_line(slot.name) + "=")}<span style="color:{_COLOURS[2]}">{value}</span>'
    yield from map(_dim, wording.close_intents(message.intent, ranking))


def _dim(note: str) -> str:
    return note and f'<span style="{_DIM}">{_text(_cut(note))}</span>'


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else text[:_LONGEST_NOTE] + "…"


def _text(text: str) -> str:
    """Escape text, and put each math sign in its own element so that no formula is found."""
    apart = _MATH_SIGN.sub(r"<span>\g<0></span>", escape(text))
    return apart if text.isascii() else f'<span dir="auto">{apart}</span>'
