"""Which of an input's fields or columns hold which of towhom's."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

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
    """A name without its case and separators, so that `Reply To` is `reply_to`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def match_fields(
    names: Sequence[str],
    chosen: Mapping[str, str],
    *,
    fields: Sequence[str] = MESSAGE_FIELDS,
    usual: Mapping[str, str] = USUAL_NAMES,
) -> dict[str, str]:
    """For each field that the input has, its name there."""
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


def rivalry(names: Sequence[str], found: Mapping[str, str], chosen: Mapping[str, str]) -> str:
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
