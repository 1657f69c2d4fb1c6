"""A chat with neutral names in place of its people's, wherever they are written."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, count

from msgspec.structs import replace

from towhom.conversation import AnalyzedMessage, person_of
from towhom.report.anonymizing.name_forms import pieces
from towhom.report.anonymizing.name_or_word import usage_anywhere
from towhom.report.anonymizing.redactor import Edit, Redactor
from towhom.turns import Slot

_PATH_OR_DIRECT = re.compile(r"[/\\@]|\.[A-Za-z]{2,7}\Z|\A(?:DM: |mpdm-)")


def anonymized(rows: Sequence[AnalyzedMessage]) -> list[AnalyzedMessage]:
    """New rows with the same links and threads, in which each person is `Person1`, `Person2`..."""
    rows = list(rows)
    redactor = Redactor(rows)
    cast, channels, ids = redactor.cast, _channels(rows, redactor), _ids(rows, redactor)
    roots = _roots(rows, redactor, ids)
    results = []
    for number, row in enumerate(rows):
        edits = redactor.edits(number)
        text, speaker = _edited(row.text, edits), cast.pseudonym(person_of(row).key)
        addressees = [cast.pseudonym(key) for key in row.addressee_ids]
        mentioned = [(mention, cast.key_of(mention, row)) for mention in row.mentions]
        candidates, ranking = row.reply_candidates, row.intent_ranking
        results.append(
            replace(
                row,
                id=ids.get(row.id, row.id),
                channel=row.channel and channels.get(row.channel, row.channel),
                speaker=speaker,
                speaker_id=row.speaker_id and speaker.lower(),
                text=text,
                mentions=[cast.pseudonym(key).lower() if key else room for room, key in mentioned],
                thread_root=row.thread_root and roots[row.thread_root],
                reply_to=row.reply_to and ids.get(row.reply_to, row.reply_to),
                addressees=addressees,
                addressee_ids=[name.lower() for name in addressees],
                thread=ids.get(row.thread, row.thread),
                reply_candidates=candidates
                and [c._replace(id=c.id and ids.get(c.id, c.id)) for c in candidates],
                extra={},
                intent_ranking=ranking and list(ranking),
                slots=row.slots and list(_slots(row, text, edits, redactor, number)),
            )
        )
    return results


def _edited(text: str, edits: list[Edit]) -> str:
    parts: list[str] = []
    done = 0
    for start, end, new in edits:
        parts += (text[done:start], new)
        done = end
    return "".join(parts) + text[done:]


def _slots(
    row: AnalyzedMessage, text: str, edits: list[Edit], redactor: Redactor, number: int
) -> Iterator[Slot]:
    """A slot that holds part of a name grows to hold all that stands in for it."""
    starts, ends = [edit.start for edit in edits], [edit.end for edit in edits]
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]
    for name, start, end, value in row.slots or ():
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        if first < last:
            start, end = min(start, starts[first]), max(end, ends[last - 1])
        start, end = start + shifts[first], end + shifts[last]
        if first < last:
            value = text[start:end]
        elif value != text[start:end]:
            value = _edited(value, redactor.edits(number, value))
        yield Slot(name, start, end, value)


def _channels(rows: Sequence[AnalyzedMessage], redactor: Redactor) -> dict[str, str]:
    """New names for the channels that need one. A chat of two is often named after one of them."""
    speakers: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.channel:
            speakers[row.channel].update([person_of(row).key] * (row.kind == "message"))

    def is_private(channel: str) -> bool:
        may_be_direct = len(speakers[channel]) <= 2 and not channel.startswith("#")
        if may_be_direct and not all(map(usage_anywhere, pieces(channel))):
            return True
        is_list = may_be_direct or "," in channel
        return bool(_PATH_OR_DIRECT.search(channel)) or redactor.names_someone(channel, is_list)

    unused = (name for n in count(1) if (name := f"Channel {n}") not in speakers)
    return dict(zip(filter(is_private, speakers), unused, strict=False))


def _ids(rows: Sequence[AnalyzedMessage], redactor: Redactor) -> dict[str, str]:
    """New ids for those that name someone. A link may lead to a message that is not here."""
    ids = dict.fromkeys(id for row in rows for id in (row.id, row.reply_to, row.thread) if id)
    ids |= dict.fromkeys(c.id for row in rows for c in row.reply_candidates or () if c.id)
    taken = {*ids, *(row.thread_root for row in rows)}
    unused = (id for n in count(1) if (id := f"m{n}") not in taken)
    private = (id for id in ids if redactor.names_someone(id, words_too=True))
    return {id: id for id in ids} | dict(zip(private, unused, strict=False))


def _roots(
    rows: Sequence[AnalyzedMessage], redactor: Redactor, ids: dict[str, str]
) -> dict[str, str]:
    """A root is an id or a topic. Those that differed still do."""
    roots: dict[str, str] = {}
    taken = {*ids.values(), *(row.thread_root for row in rows)}
    for number, row in enumerate(rows):
        if not (root := row.thread_root) or root in roots:
            continue
        if root in ids:
            roots[root] = ids[root]
            continue
        new = root
        if " " in root:
            new = _edited(root, redactor.edits(number, root))
        if new == root and redactor.names_someone(root, words_too=" " not in root):
            new = "topic"
        if new != root and (new == "topic" or new in taken):
            new = f"{new} {len(roots) + 1}"
        roots[root] = new
        taken.add(new)
    return roots
