"""Reading large Telegram and Discord exports: time against analysing, growth and peak memory.

The messages are the Ubuntu train logs' spoken lines, in the apps' layouts. Times are CPU seconds.
"""

import json
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path

from arguments import parse_arguments, ubuntu_lines
from speed import MEASURE, analyze

READ = "import sys, towhom.readers as r; sum(1 for _ in r.read(sys.argv[1]))"


def telegram(n, moment, speaker, text):
    return {
        "id": n,
        "type": "message",
        "date": moment.replace(tzinfo=None).isoformat(),
        "date_unixtime": str(int(moment.timestamp())),
        "from": speaker,
        "from_id": f"user{abs(hash(speaker)) % 10**10}",
        **({"reply_to_message_id": n - 3} if n % 4 == 0 else {}),
        "text": text,
        "text_entities": [{"type": "plain", "text": text}],
    }


def discord(n, moment, speaker, text):
    key = str(abs(hash(speaker)))
    author = {"id": key, "name": speaker, "discriminator": "0000", "nickname": speaker}
    author |= {"color": None, "isBot": False, "roles": [], "avatarUrl": f"avatars/{key}.png"}
    return {
        "id": str(10**18 + n),
        "type": "Default" if n % 4 else "Reply",
        "timestamp": moment.isoformat(),
        **dict.fromkeys(["timestampEdited", "callEndedTimestamp"]),
        "isPinned": False,
        "content": text,
        "author": author,
        **dict.fromkeys(["attachments", "embeds", "stickers", "reactions", "mentions"], ()),
        **({} if n % 4 else {"reference": {"messageId": str(10**18 + n - 3), "channelId": "2"}}),
    }


APPS = {
    "Telegram": (telegram, {"name": "Ubuntu", "type": "public_supergroup", "id": 2}, 1),
    "Discord": (
        discord,
        {"guild": {"id": "1", "name": "U"}, "channel": {"id": "2", "name": "u"}},
        2,
    ),
}


def write(path, app, lines, size):
    """As the apps do, a field a line. `json` would take minutes to indent so much."""
    entry, about, indent = APPS[app]
    between = ",\n" + " " * 3 * indent
    with path.open("w", encoding="utf-8") as file:
        written = file.write(json.dumps(about, indent=indent)[:-2] + ',\n "messages": [\n')
        for n, line in enumerate(cycle(lines), 1):
            message = entry(n, datetime.fromtimestamp(1.6e9 + 7 * n, UTC), **line)
            written += file.write(json.dumps(message, separators=(between, ": ")))
            if written >= size:
                file.write("\n]}")
                return n
            written += file.write(",\n")
    return 0


def read(path):
    command = [sys.executable, "-c", MEASURE, sys.executable, "-c", READ, path]
    return [float(figure) for figure in subprocess.check_output(command).split()]


def main():
    given = parse_arguments(__doc__, megabytes=1000, app="")
    lines = ubuntu_lines(given.data, logs=30)
    print("| Export | Messages | Reading, of the whole command | Of a tenth's time | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    for app in [given.app] if given.app else APPS:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "export.json"), app, lines, given.megabytes * 10**5)
            tenth, _ = read(path)
            count = write(path, app, lines, given.megabytes * 10**6)
            (reading, _), (whole, megabytes) = read(path), analyze(path, "default")
        print(
            f"| {app}, {given.megabytes:,} MB | {count:,} | {reading:.0f} s of {whole:.0f} s | "
            f"{reading / tenth:.1f} times | {megabytes:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
