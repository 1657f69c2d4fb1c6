"""Read the public chats that the labels in recipes/labels refer to."""

import json
import re
from functools import cache

from recipe import ROOT

LABELS = ROOT / "recipes" / "labels"

_LOG_LINE = re.compile(r"\[([\d: -]+)\] <([^>]+)> ?(.*)")
_SLACK_NOTICE = re.compile(r"@.+ (has (joined|left) the channel$|set the channel \w+:)")


@cache
def read_chat(data, chat):
    """Return a chat's messages as dicts. In a plain log, a message's id is its line number."""
    lines = (data / chat).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    if not chat.endswith(".jsonl"):
        return [_log_message(number, line) for number, line in enumerate(lines)]
    messages = [json.loads(line) for line in lines]
    for message in messages:
        if _SLACK_NOTICE.match(message["text"]):
            message["kind"] = "event"
    return messages


def _log_message(number, line):
    found = _LOG_LINE.match(line)
    if found is None:
        return {"id": str(number), "speaker": "log", "text": line, "kind": "event"}
    time, speaker, text = found.groups()
    if ":" in time[:3]:  # a clock time with no date
        time = f"1970-01-01 {time}"
    return {"id": str(number), "speaker": speaker, "time": time, "text": text}
