"""Scores of "is this for me?" beside the rule "my name, or a native reply to me", as a table."""

import sys
from pathlib import Path

from arguments import parse_arguments

from towhom.evaluation.gate import score_gate
from towhom.evaluation.scores import MEASURES
from towhom.pipeline.models import load_models

RECIPES = Path(__file__).parents[1] / "recipes"
NAMES = [name for name in MEASURES if name.startswith("gate_")]


def chats_by_title(data):
    sys.path.append(str(RECIPES))
    from gate_training.data import BOT_CHATS, gate_chats, staged_chats

    return {
        "Ubuntu test": gate_chats(data / "irc-disentanglement/data/test"),
        "People play the bot, dev": gate_chats(data / "model-labelled/dev"),
        "Real bots on Discord, dev": gate_chats(data / "real-bots"),
        "Invented chats, test": gate_chats(BOT_CHATS / "test.jsonl"),
        "The same, set into real talk": staged_chats(data, "test"),
        "The gate cases": gate_chats(*sorted(data.parent.glob("cases/gate-*"))),
        "More gate cases": gate_chats(*sorted(data.parent.glob("more-cases/gate-*"))),
    }


def main():
    given = parse_arguments(__doc__, model="default")
    models = load_models(given.model)
    print(f"| Data | Lines | {' | '.join(MEASURES[name].title for name in NAMES)} |")
    print("|---|" + "--:|" * (1 + len(NAMES)))
    for title, chats in chats_by_title(given.data).items():
        scores = score_gate(chats, models, models.gate.thresholds)
        cells = [f"{scores[n].model:.1f} ({scores[n].rules['name or reply']:.1f})" for n in NAMES]
        print(f"| {title} | {scores['gate_right'].messages:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
