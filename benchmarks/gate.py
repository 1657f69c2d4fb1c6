"""Scores of "is this for me?" beside the rule that the name occurs, as a Markdown table."""

from pathlib import Path

from arguments import parse_arguments

from towhom.evaluation import evaluate_gate
from towhom.evaluation.scores import MEASURES

BOT_CHATS = Path(__file__).parents[1] / "recipes" / "bot-chats"
NAMES = [name for name in MEASURES if name.startswith("gate_")]


def main():
    given = parse_arguments(__doc__, model="default")
    sets = {
        "Ubuntu dev": given.data / "irc-disentanglement/data/dev",
        "Ubuntu test": given.data / "irc-disentanglement/data/test",
        "Bot chats, dev": BOT_CHATS / "dev.jsonl",
        "Bot chats, test": BOT_CHATS / "test.jsonl",
        "The gate cases": sorted((given.data.parent / "cases").glob("gate-*")),
    }
    print(f"| Data | Lines | {' | '.join(MEASURES[name].title for name in NAMES)} |")
    print("|---|" + "--:|" * (1 + len(NAMES)))
    for title, data in sets.items():
        scores = evaluate_gate(data, model=given.model)
        cells = [f"{scores[n].model:.1f} ({scores[n].rules['name occurs']:.1f})" for n in NAMES]
        print(f"| {title} | {scores['gate_right'].messages:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
