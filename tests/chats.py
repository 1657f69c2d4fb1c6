"""Made-up chats for the tests."""

from datetime import datetime, timedelta
from random import Random

from pytest import approx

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


def untidy_chat(count, seed):
    """A busy chat with events, native links, platform threads, late lines and missing times."""
    rng, chat = Random(seed), busy_chat(count, seed)
    for n, message in enumerate(chat):
        earlier = rng.choice(chat[max(0, n - rng.choice([5, 300])) : n + 2])
        message["bot"] = seed % 2 and len(message["speaker"]) == 6
        for chance, field, value in (
            (0.05, "kind", "event"),
            (0.1, "reply_to", earlier["id"]),
            (0.02, "reply_source", "user"),
            (0.05, "mentions", [earlier["speaker"], rng.choice(["here", "user3x", "Noor"])]),
            (0.1 * (seed % 2), "thread_root", rng.choice(["plans", "m7", f"m{n // 50 * 50}"])),
            (0.05, "time", rng.choice([None, earlier.get("time")])),
            (0.05, "text", f"{earlier['speaker']} said 打印机坏了 to {message['text']}"),
        ):
            if rng.random() < chance:
                message[field] = value
    return chat


def assert_same(rows, expected, *more):
    """In their answers, to the precision at which two orders of adding up agree."""
    names = ["id", "reply_to", "reply_source", "addressee_ids", "addressee_source", "thread"]
    names += ["reply_probability", "addressee_probability", *more]
    for pair in zip(rows, expected, strict=True):
        row, other = (row if isinstance(row, dict) else row.to_dict() for row in pair)
        for name in names:
            is_chance = isinstance(value := other[name], float)
            assert row[name] == (approx(value, abs=2e-3) if is_chance else value), (row, other)
