"""What adapting a model gains, what it forgets and how long it takes, as a Markdown table."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from accuracy import GITTER_TEST, IRC
from arguments import parse_arguments

from towhom.datasets.chats import read_labelled
from towhom.evaluation import evaluate

MESSAGES = 50_000
SHOWN = ["parent", "addressee", "others_start", "others_to_room"]


def export(chats, path):
    """Writes the first MESSAGES messages, with every label as a native reply."""
    rows = []
    for number, chat in enumerate(chats):
        parents = chat.replies | {n: max(p) for n, p in chat.links.items() if max(p) < n}
        for n, people in chat.addressees.items():  # taken to answer that person's latest line
            if theirs := [p for p in range(n) if chat.messages[p].person.key in people]:
                parents[n] = theirs[-1]
        rows += [
            {
                "id": str(n),
                "channel": str(number),
                "speaker": message.speaker,
                "speaker_id": message.speaker_id,
                "text": message.text,
                "kind": message.kind,
                "time": message.time and message.time.isoformat(),
                "reply_to": str(parents[n]) if n in parents else None,
            }
            for n, message in enumerate(chat.messages)
        ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows[:MESSAGES]))
    return min(len(rows), MESSAGES)


def adapt(path, base, out):
    """The command's CPU seconds, and what the model's card says of its training."""
    command = [sys.executable, "-m", "towhom", "train", "replies", path, "--out", out]
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*command, "--base-model", base], check=True, stdout=sys.stderr)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
    return seconds, json.loads((out / "model.json").read_text())["training"]


def main():
    arguments = parse_arguments(__doc__, model="default")
    discord = [arguments.data / "discord-replies" / split for split in ("dev", "train")]
    sets = {
        "Discord dev": discord[:1],
        "Discord train": discord[1:],
        "Channel two": [arguments.data / IRC / "channel-two/channel-two.all.ascii.txt"],
        "Japanese chats": [arguments.data / "japanese-chat/dialogues.tar.gz"],
    }
    gitter = [arguments.data / path for path in GITTER_TEST]
    exact_f = evaluate("replies", gitter, model=arguments.model)["exact_f"].model
    print("| Adapted to | Messages | Parent | Addressee | Others that start | Others to the room "
          "| Outcome | Gitter test, exact F | CPU seconds |")  # fmt: skip
    print("|---|--:|--:|--:|--:|--:|---|--:|--:|")
    for title, paths in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            path, out = Path(folder, "export.jsonl"), Path(folder, "model")
            count = export([chat for part in paths for chat in read_labelled(part)], path)
            seconds, training = adapt(path, arguments.model, out)
            kept = evaluate("replies", gitter, model=out)["exact_f"].model
        cells = [f"{training['before'][n]:.1f} → {training['after'][n]:.1f}" for n in SHOWN]
        cells += [training["outcome"], f"{exact_f:.1f} → {kept:.1f}", f"{seconds:.0f}"]
        print(f"| {title} | {count:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
