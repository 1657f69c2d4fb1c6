"""Turn stretches of chats into sheets for a language model to label, and collect its answers.

    python recipes/sheets.py write FOLDER SPLIT CHAT START STOP    # positions in the chat, from 0
    python recipes/sheets.py check FOLDER NAME...                  # is each answer complete?
    python recipes/sheets.py collect FOLDER                        # add them to recipes/labels

recipes/labels/README.md has the instructions that go with a sheet, and the format of the labels.
"""

import argparse
import json
import re
import sys
from datetime import datetime
from pathlib import Path

from labelled_chats import LABELS, read_chat
from recipe import DATA

CONTEXT = 30
"""Messages shown above the first one to label."""
PAGE = 27_000
"""The most characters in one page of a sheet."""
HEAD, TAIL = 230, 70
"""Characters kept from the two ends of a long message."""

LINK = re.compile(r"(\d+):(\d+|-|<)(\??)")
REQUEST = re.compile(r"(\d+)=(open|self|\d+)(!?)(\??)")
TO_BOT = re.compile(r"(\d+)(\??)")


def pause(earlier, later):
    seconds = (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
    for unit, length in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= length:
            return f"+{seconds // length:.0f}{unit}"
    return f"+{max(seconds, 0):.0f}s"


def shorten(text):
    text = " ".join(text.split())
    return text if len(text) <= HEAD + TAIL else f"{text[:HEAD]} […] {text[-TAIL:]}"


def is_unlinked(message):
    return not (message.get("reply_to") or message.get("reply_lost"))


def write(folder, split, chat, start, stop, data=DATA):
    """Write a sheet's pages, and a key that maps its numbers back to ids."""
    everything = read_chat(data, chat)
    context = [m for m in everything[:start] if m.get("kind") != "event"][-CONTEXT:]
    messages = context + [m for m in everything[start:stop] if m.get("kind") != "event"]
    numbers = {message["id"]: number for number, message in enumerate(messages)}
    bots = {message["speaker"] for message in messages[len(context) :] if message.get("bot")}
    bot = min(bots) if len(bots) == 1 and "freecodecamp" in chat else None
    name = "--".join([*Path(chat).with_suffix("").parts[-2:], str(start)])
    lines, threads = [f"# {name}" + (f" · bot: {bot}" if bot else "")], {}
    for number, message in enumerate(messages):
        if number == len(context):
            lines.append("--- label from here ---")
        parts = [str(number), pause(messages[max(number - 1, 0)]["time"], message["time"])]
        if root := message.get("thread_root"):
            parts.append(f"{{t{threads.setdefault(root, len(threads))}}}")
        parts.append(message["speaker"] + (" [bot]" if message.get("bot") else ""))
        if not is_unlinked(message):
            parts.append(f"↩{numbers.get(message.get('reply_to'), '<')}")
        lines.append(f"{' '.join(parts)}: {shorten(message['text'])}")
    pages = [""]
    for line in lines:
        if len(pages[-1]) + len(line) > PAGE:
            pages.append("")
        pages[-1] += line + "\n"
    for number, page in enumerate(pages, 1):
        (folder / f"{name}.page{number}.txt").write_text(page, encoding="utf-8")
    key = {
        "split": split,
        "chat": chat,
        "ids": list(numbers),
        "speakers": [message["speaker"] for message in messages],
        "first": len(context),
        "unlinked": [n for n, m in enumerate(messages) if n >= len(context) and is_unlinked(m)],
        "bot": bot,
    }
    (folder / f"{name}.key.json").write_text(json.dumps(key), encoding="utf-8")
    return name


def read_answer(folder, name):
    """Return a sheet's key, and its answer's links, requests and calls to the bot."""
    key = json.loads((folder / f"{name}.key.json").read_text(encoding="utf-8"))
    answer = (folder / f"{name}.answer.txt").read_text(encoding="utf-8")
    found = {LINK: [], REQUEST: [], TO_BOT: []}
    for token in answer.replace("bot:", " ").split():
        pattern = next((pattern for pattern in found if pattern.fullmatch(token)), None)
        if pattern is None:
            raise ValueError(f"{name}: {token!r} is not a token")
        found[pattern].append(pattern.fullmatch(token).groups())
    return key, *found.values()


def faults(key, links, requests, to_bot):
    speakers, linked = key["speakers"], [int(number) for number, *_ in links]
    if missing := sorted(set(key["unlinked"]) - set(linked)):
        yield f"no link for {missing}"
    if extra := sorted({n for n in linked if n not in key["unlinked"] or linked.count(n) > 1}):
        yield f"a link twice, or for a line that needs none: {extra}"
    if late := [n for n, parent, _ in links if parent.isdigit() and int(parent) >= int(n)]:
        yield f"a parent that is not earlier: {late}"
    for number, outcome, *_ in requests:
        if not key["first"] <= int(number) < len(speakers):
            yield f"request {number} is outside the stretch"
        elif outcome.isdigit() and not (
            int(number) < int(outcome) < len(speakers)
            and speakers[int(outcome)] != speakers[int(number)]
        ):
            yield f"the answer to request {number} is not a later line by someone else"
    if to_bot and not key["bot"]:
        yield "lines for a bot, but the heading names none"


def stretch(key, links, requests, to_bot):
    """Return the same tokens with ids in place of the sheet's numbers."""

    def with_id(number):
        return key["ids"][int(number)] if number.isdigit() else number

    row = {
        "chat": key["chat"],
        "first": key["ids"][key["first"]],
        "last": key["ids"][-1],
        "links": " ".join(f"{with_id(n)}:{with_id(to)}{doubt}" for n, to, doubt in links),
        "requests": " ".join(f"{with_id(n)}={with_id(to)}{a}{b}" for n, to, a, b in requests),
    }
    if key["bot"]:
        row["to_bot"] = " ".join(with_id(number) + doubt for number, doubt in to_bot)
    return row


def check(folder, names):
    failed = False
    for name in names:
        found = list(faults(*read_answer(folder, name)))
        print(f"{name}: {'; '.join(found) or 'complete'}")
        failed |= bool(found)
    return failed


def collect(folder):
    """Add each complete answer to its split, in place of earlier labels of the same stretch."""
    for path in sorted(folder.glob("*.answer.txt")):
        key, *tokens = read_answer(folder, path.name.removesuffix(".answer.txt"))
        if fault := next(faults(key, *tokens), None):
            print(f"{path.name} is left out: {fault}", file=sys.stderr)
            continue
        out = LABELS / f"{key['split']}.jsonl"
        rows = [*map(json.loads, out.read_text().splitlines() if out.exists() else [])]
        by_start = {(row["chat"], row["first"]): row for row in [*rows, stretch(key, *tokens)]}
        out.write_text("".join(json.dumps(row) + "\n" for _, row in sorted(by_start.items())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["write", "check", "collect"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("rest", nargs="*")
    given = parser.parse_args()
    if given.action == "write":
        split, chat, start, stop = given.rest
        print(write(given.folder, split, chat, int(start), int(stop)))
    elif given.action == "check":
        sys.exit(check(given.folder, given.rest))
    else:
        collect(given.folder)
