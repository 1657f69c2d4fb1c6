"""Intents in a group: two to four Schema-Guided dialogues at once, as people talking to one bot.

The same intent model reads each user's turn with four kinds of context. It is trained into the work
folder if it is not there.
"""

from pathlib import Path
from random import Random

from arguments import parse_arguments

from towhom import Room, load_intents
from towhom.core.parses import Parse
from towhom.datasets.intents import of_split, read_bot
from towhom.evaluation.intents import Outcome, report_on
from towhom.readers.reading import Reading

BOT, PEOPLE = "Concierge", ["Ana", "Bo", "Chidi", "Dana"]
MANNERS = {
    "replies natively": lambda person, id: {"reply_to": id},
    "names the person": lambda person, id: {"text": f"{person}, "},
    "does neither, but answers before the next person speaks": lambda person, id: {"next": True},
    "does neither": lambda person, id: {},
}


def interleave(dialogues, manner, rng):
    """(dialogue, the user's turn or None, message). People take about 20 s, and the bot about 2.

    They call the bot by name in their first turn alone, and never reply natively.
    """
    timed = []
    for number, (person, turns) in enumerate(zip(PEOPLE, dialogues, strict=False)):
        at = rng.uniform(0, 40)
        for place, turn in enumerate(turns):
            if place:
                more, delay = manner(person, f"{number} {place - 1}"), rng.uniform(1, 3)
                order, at = at if more.pop("next", False) else at + delay, at + delay
                text = more.pop("text", "") + turn.prompt
                answer = {"speaker": BOT, "bot": True, "text": text, "act": turn.act, **more}
                timed.append((order, at, number, None, answer))
                at += rng.lognormvariate(2.8, 0.6)
            asked = {"id": f"{number} {place}", "speaker": person, "text": turn.text}
            timed.append((at, at, number, turn, asked | ({} if place else {"mentions": [BOT]})))
    timed.sort(key=lambda line: line[:2])
    return [
        (number, turn, said | {"time": 1.7e9 + round(at)}) for _, at, number, turn, said in timed
    ]


def by_key(lines, model, key):
    """Each turn's context is the earlier lines with its key."""
    dialogues = {}
    for position, (number, turn, message) in enumerate(lines):
        dialogue = dialogues.setdefault(key(position, number), model.dialogue())
        if turn is None:
            dialogue.bot(message["text"], message["act"])
        else:
            yield turn, dialogue.user(message["text"])


def by_room(lines, model):
    room = Room(BOT, intents=model)
    for _, turn, message in lines:
        row = room.add(message)
        if turn is not None:
            yield turn, Parse(row.intent, row.intent_probability, row.intent_ranking, row.slots)


CONTEXTS = {
    "No context": lambda lines, model: by_key(lines, model, lambda position, _: position),
    "The channel's last lines": lambda lines, model: by_key(lines, model, lambda *_: 0),
    "The predicted thread": by_room,
    "The true thread": lambda lines, model: by_key(lines, model, lambda _, number: number),
}


def groups(dialogues, rng):
    left = rng.sample(dialogues, len(dialogues))
    while left:
        size = rng.randint(2, 4) if len(left) > 5 else min(len(left), 3 if len(left) > 4 else 4)
        yield left[:size]
        left = left[size:]


def main():
    work = Path(__file__).parents[1] / "build" / "interleaved"
    given = parse_arguments(__doc__, work=work, split="test")
    if not given.work.exists():
        from towhom.training import train_intents

        train_intents(given.data / "sgd", given.work)
    model = load_intents(given.work)
    dialogues = [c.turns for c in of_split(read_bot([given.data / "sgd"], Reading()), given.split)]
    print(f"| The bot | {' | '.join(CONTEXTS)} | Gap closed |\n|---|" + "--:|" * 5)
    for title, manner in MANNERS.items():
        rng = Random(0)
        chats = [interleave(group, manner, rng) for group in groups(dialogues, rng)]
        cells = []
        for context in CONTEXTS.values():
            parsed = [pair for lines in chats for pair in context(lines, model)]
            seen = [Outcome(t, True, True, p, p) for t, p in parsed if t.intent in model.intents]
            scores = report_on(seen).scores
            cells.append((scores["intent_accuracy"].model, scores["slot_f"].model))
        _, channel, predicted, true = cells
        closed = [(p - c) / (t - c) for c, p, t in zip(channel, predicted, true, strict=True)]
        figures = " | ".join(f"{intents:.1f} / {slots:.1f}" for intents, slots in cells)
        print(f"| {title} | {figures} | {closed[0]:.0%} / {closed[1]:.0%} |", flush=True)


if __name__ == "__main__":
    main()
