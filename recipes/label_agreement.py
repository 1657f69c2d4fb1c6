"""Score the model labels of part of Ubuntu dev against its annotators."""

import json

from labelled_chats import LABELS
from recipe import arguments

from towhom.datasets.chats import read_labelled

if __name__ == "__main__":
    data, agreed, previous = arguments(__doc__).data, [], []
    for row in map(json.loads, (LABELS / "check.jsonl").read_text().splitlines()):
        (chat,) = read_labelled(data / row["chat"])
        spoken = [n for n, message in enumerate(chat.messages) if message.kind == "message"]
        for token in row["links"].split():
            line, parent = token.rstrip("?").split(":")
            right = list(map(str, chat.links[int(line)]))
            agreed.append((line if parent == "-" else parent) in right)
            previous.append(str(spoken[spoken.index(int(line)) - 1]) in right)
    print(
        f"Of {len(agreed)} labels, {sum(agreed) / len(agreed):.1%} are among the annotators' "
        f"parents. The previous message is for {sum(previous) / len(previous):.1%}."
    )
