"""Match an input's field names to towhom's, and rename those that pass through."""

import re
from collections.abc import Collection, Container, Mapping, Sequence
from functools import lru_cache
from typing import Any

from towhom.core.errors import excerpt
from towhom.core.messages import ADDED_FIELDS, MESSAGE_FIELDS

OUTPUT_FIELDS = (*ADDED_FIELDS, "reply_candidates")

USUAL_NAMES = {
    "speaker": "speakername displayname authorname/sendername username nickname nick "
    "author/sender/user/from fromname person/participant/who name",
    "text": "message/content/body/msg/messagetext/messagebody/utterance dialogue post/comment",
    "time": "timestamp datetime ts createdat created sentat sent postedat timesent datesent "
    "createddatetime timeutc timestamputc datetimeutc messagetime when date dateutc messagedate",
    "id": "messageid msgid utteranceid",
    "speaker_id": "userid/authorid/senderid/fromid",
    "channel": "channelname room roomname channelid roomid chat chatid conversation conversationid",
    "reply_to": "replytoid inreplyto inreplytoid replytomessageid parent parentid",
    "thread_root": "threadts threadid",
    "bot": "isbot",
}
"""Other names for each field, as `plain` gives them, likeliest first. `a/b` fit equally."""
DATE_NAMES = ("date", "dateutc", "messagedate")
"""A column that dates the times of day beside it."""


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Drop a name's case and separators, so that `Reply To` matches `reply_to`."""
    return re.sub(r"[\W_]+", "", name.casefold())


OUTPUT_NAMES = frozenset(map(plain, OUTPUT_FIELDS))


def match_fields(
    names: Sequence[str],
    chosen: Mapping[str, str],
    *,
    fields: Sequence[str] = MESSAGE_FIELDS,
    usual: Mapping[str, str] = USUAL_NAMES,
) -> dict[str, str]:
    """Map each of towhom's fields that the input has to its name there."""
    by_plain = {plain(name): name for name in reversed(names)}
    found: dict[str, str] = {}

    def take(field: str, candidates: Sequence[str]) -> None:
        for candidate in candidates:
            name = candidate if candidate in names else by_plain.get(plain(candidate))
            if name and name not in found.values():
                found.setdefault(field, name)
                return

    for field, name in chosen.items():
        take(field, [name] if name else [])
    free = [field for field in fields if field not in chosen]
    for field in free:
        take(field, [field])
    for field in free:
        if field not in found:
            take(field, usual.get(field, "").replace("/", " ").split())
    return found


def missing_fields(found: Collection[str]) -> list[str]:
    """Return which of the speaker and the text are missing. A speaker's id will do for a name."""
    present = {"speaker" if field == "speaker_id" else field for field in found}
    return [field for field in ("speaker", "text") if field not in present]


def name_conflict(names: Sequence[str], found: Mapping[str, str], chosen: Mapping[str, str]) -> str:
    """Return what to ask the user if two names fit a field equally, or else an empty string."""
    for field, name in found.items():
        for equals in (group.split("/") for group in USUAL_NAMES.get(field, "").split()):
            if field in chosen or plain(name) not in equals:
                continue
            for other in names:
                if plain(other) in equals and other not in found.values():
                    return (
                        f"expected one name for the {field}, found {excerpt(name)} and "
                        f"{excerpt(other)}. Remove one, or name the field that holds it: "
                        f"--column {field}=NAME"
                    )
    return ""


def passed_through(unknown: list[str]) -> dict[str, str]:
    """Map unknown fields to their names in the output, without towhom's earlier answers."""
    plains = set(map(plain, unknown))  # a page's download has `reply_source` and no other answer
    ours = OUTPUT_NAMES if "addresseesource" in plains else {"replysource"}
    answers = {name for name in unknown if plain(name) in ours or name in OUTPUT_FIELDS}
    kept = dict.fromkeys(n for n in unknown if not ("replysource" in plains and n in answers))
    return {name: _free_name(name, MESSAGE_FIELDS + OUTPUT_FIELDS, kept) for name in kept}


def rename_clashes(extra: dict[str, Any], added: Container[str], sign: str) -> dict[str, Any]:
    """Rename the input's own fields where they clash with those to be `added`.

    If it has the field `sign`, they are towhom's earlier answers, and are dropped.
    """
    if sign in extra:
        return {name: value for name, value in extra.items() if name not in added}
    return {_free_name(name, added, extra): value for name, value in extra.items()}


def _free_name(name: str, reserved: Container[str], taken: Container[str]) -> str:
    """Put `input_` before a name until it no longer clashes."""
    free = name
    while free in reserved or (free != name and free in taken):
        free = f"input_{free}"
    return free
