"""What 100, 300 and 1,000 corrections buy, in chats unlike those that the default learned from."""

import json
import logging
import sys
import tempfile
from pathlib import Path

from accuracy import IRC
from arguments import parse_arguments

from towhom.datasets.chats import read_labelled
from towhom.evaluation import evaluate
from towhom.training import train_replies

sys.path.append(str(Path(__file__).parents[1] / "recipes"))
from reply_data import model_labelled

COUNTS, SCORED = [100, 300, 1000], 500


def export(chats, labels, path):
    """Write the chats as a report's download, with these (chat, position) labels as corrections."""
    rows = []
    for number, chat in enumerate(chats):
        last = max((n for own, n in labels if own == number), default=-1)
        for n, message in enumerate(chat.as_used().messages[: last + 1]):
            row = {name: getattr(message, name) for name in ("id", "speaker", "text", "kind")}
            row |= {"channel": number, "time": message.time, "reply_to": message.reply_to}
            if (number, n) in labels:
                parent = max(chat.links[n])
                row["reply_to"] = None if parent == n else chat.messages[parent].id
                row["reply_source"] = "user"
            rows.append(row)
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    return path


def parents(chats, base, folder):
    """Yield the accuracy on the last labels: of the base, and after each count."""
    labels = [(number, n) for number, chat in enumerate(chats) for n in sorted(chat.links)]
    labels = [(number, n) for number, n in labels if chats[number].messages[n].kind == "message"]
    test = export(chats, set(labels[-SCORED:]), folder / "test.jsonl")
    score = evaluate("replies", test, model=base)["parent"]
    yield from (
        f"{score.messages:,}",
        f"{score.rules['previous message']:.1f}",
        f"{score.model:.1f}",
    )
    for count in COUNTS:
        if count + SCORED > len(labels):
            yield ""
            continue
        corrections = export(chats, set(labels[:count]), folder / "corrections.jsonl")
        train_replies(corrections, out := folder / str(count), base_model=base)
        yield f"{evaluate('replies', test, model=out)['parent'].model:.1f}"


def main():
    arguments = parse_arguments(__doc__, model="default")
    logging.disable()
    data = arguments.data
    sets = {
        "A Polish Discord channel": [c for c in model_labelled(data, "dev") if "polska" in c.name],
        "IRC, channel two": read_labelled(data / IRC / "channel-two/channel-two.all.ascii.txt"),
    }
    print(f"| Chat | Scored | Previous message | Default | {' | '.join(map(str, COUNTS))} |")
    print(f"|---|{'--:|' * (3 + len(COUNTS))}")
    for title, chats in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {title} | {' | '.join(parents(chats, arguments.model, Path(folder)))} |")


if __name__ == "__main__":
    main()
