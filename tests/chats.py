"""Made-up chats for the tests."""

from datetime import datetime, timedelta
from random import Random

SUBJECTS = ["printer", "router", "kernel", "bicycle", "kettle", "laptop", "camera", "garden"]


def said(*lines, gap=20):
    """Messages from (speaker, text) or (speaker, text, other fields), `gap` seconds apart."""
    start = datetime(2024, 3, 14, 9)
    return [
        {"speaker": speaker, "text": text, "time": (start + timedelta(seconds=gap * n)).isoformat()}
        | dict(*more)
        for n, (speaker, text, *more) in enumerate(lines)
    ]


def busy_chat(count, seed=0, labelled=False):
    """Overlapping talks between pairs of people, optionally with every link as a correction."""
    rng, talks, lines = Random(seed), [], []
    for n in range(count):
        if not talks or (len(talks) < 3 and rng.random() < 0.2):
            people = rng.sample([f"user{k}x" for k in range(40)], 2)
            talk = {"people": people, "subject": rng.choice(SUBJECTS), "last": None}
            talks.append(talk)
            text = f"hello, can anyone help with my {talk['subject']}?"
        else:
            talk = rng.choice(talks)
            talk["people"].reverse()
            name = f"{talk['people'][1]}: " * (rng.random() < 0.3)
            text = name + rng.choice(["ok", "thanks", "why?", f"check the {talk['subject']} again"])
        label = {"reply_to": talk["last"], "reply_source": "user"} if labelled else {}
        lines.append((talk["people"][0], text, {"id": f"m{n}"} | label))
        talk["last"] = f"m{n}"
        if rng.random() < 0.12:
            talks.remove(talk)
    return said(*lines)
