"""Trains CASA-NLU, its baselines and its ablations, and writes docs/research/casa-results.md.

The work folder keeps every result, so an interrupted run goes on where it stopped.
"""

import json
import logging
import shutil
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

from recipe import ROOT, arguments, table

from towhom.datasets.intents import read_bot
from towhom.evaluation import evaluate_intents
from towhom.readers.reading import Reading
from towhom.training import train_intents


class Data(NamedTuple):
    path: str
    format: str | None = None
    published: str = ""
    """The row of the paper's Table 1 that it stands for."""


SETS = {
    "Booking": Data("dstc2", "dstc2", "Booking | 9,351 / 4,691 / 6,727 | 19 | 5 | 4 | 4.25"),
    "Booking with context": Data("dstc2", "dstc2-context"),
    "MultiDoGO media": Data(
        "multidogo/media", None, "Cable | 1,856 / 1,814 / 1,836 | 21 | 26 | 4 | 4.68"
    ),
    "Schema-Guided": Data("sgd"),
    "ATIS": Data("atis", None, "ATIS | 4,978 / – / 893 | 18 | 127 | – | –"),
    "SNIPS": Data("snips", None, "SNIPS | 13,784 / – / 700 | 7 | 41 | – | –"),
}
DIALOGUES, ABLATED = list(SETS)[:4], list(SETS)[1:4]
NETWORKS = {"nc": "NC-NLU", "cgru": "CGRU", "casa": "CASA-NLU"}
SIGNALS = ("intents", "slots", "acts", "utterances")
SEEDS = 3


class Run(NamedTuple):
    data: str
    network: str = "casa"
    without: str = ""
    seed: int = 0


def runs():
    """Rows have several seeds where the data has a use for context."""
    compared = [Run(data, network) for data in DIALOGUES for network in NETWORKS]
    ablations = [Run(data, "casa", signal) for data in ABLATED for signal in SIGNALS]
    ablations.remove(Run("MultiDoGO media", "casa", "acts"))  # it has none
    again = [run._replace(seed=s) for s in range(1, SEEDS) for run in compared[3:] + ablations]
    return [*compared, Run("ATIS"), Run("SNIPS"), *ablations, *again]


def scores(run, data, work):
    """On test. A model of ATIS or DSTC-2 may not be shared, so none is kept."""
    path = work / f"{'-'.join(map(str, run))}.json"
    if not path.exists():
        logging.getLogger("towhom").setLevel(logging.ERROR)
        source, model, format = (
            data / SETS[run.data].path,
            path.with_suffix(""),
            SETS[run.data].format,
        )
        choices = {"network": run.network, "without": run.without or (), "seed": run.seed}
        train_intents(source, model, format=format, preset="paper", **choices)
        found = evaluate_intents(source, model=model, format=format).scores
        figures = {name: score.model for name, score in found.items()}
        path.write_text(json.dumps(figures))
        shutil.rmtree(model)
        print(path.stem, flush=True)
    return json.loads(path.read_text())


def facts(name, data):
    bot = read_bot([data / SETS[name].path], Reading(SETS[name].format))
    sizes = [
        sum(len(c.turns) for c in bot.conversations if c.split == split)
        for split in ("train", "dev", "test")
    ]
    train = [c.turns for c in bot.conversations if c.split == "train"]
    turns = [turn for conversation in train for turn in conversation]
    return [
        name,
        " / ".join(f"{size:,}" if size else "–" for size in sizes),
        len({turn.intent for turn in turns}),
        len({span.name for turn in turns for span in turn.spans}),
        len({act for turn in turns for act in turn.act.split()}) or "–",
        f"{len(turns) / len(train):.2f}" if len(turns) > len(train) else "–",
    ]


def page(results, data):
    def cell(run, measure):
        seeds = [results[r] for r in results if r._replace(seed=0) == run]
        values = [found.get(f"seen_{measure}", found[measure]) for found in seeds]
        spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
        return f"{statistics.mean(values):.1f}{spread}"

    def row(run, title, suffixes=("",)):
        return [
            run.data,
            title,
            *(cell(run, m + s) for s in suffixes for m in ("intent_accuracy", "slot_f")),
        ]

    header = ["Data", "Network", "Intent accuracy", "Slot F"]
    compared = [
        row(Run(d, n), NETWORKS[n], ("", "_gold_history")) for d in DIALOGUES for n in NETWORKS
    ]
    ablations = [
        row(run, f"Without {run.without}" if run.without else "All signals")
        for name in ABLATED
        for run in results
        if (run.data, run.network, run.seed) == (name, "casa", 0)
    ]
    sizes = []
    for name, known in SETS.items():
        sizes.append(facts(name, data))
        sizes += [[f"*Published: {known.published.replace(' |', '* |', 1)}"]] * bool(
            known.published
        )
    return [
        "# CASA-NLU results",
        "`python recipes/casa_table.py` writes this page; [CASA-NLU](casa.md) explains it. All are "
        f"test scores of\n`--preset paper`. ± is the standard deviation over {SEEDS} seeds. "
        "Schema-Guided is scored on the 1,435\nturns whose intent is in its training data.",
        table(
            "Networks",
            "With the model's own history, and then with the labels as history.",
            [*header, "Gold: accuracy", "Gold: slot F"],
            compared,
            texts=2,
        ),
        table(
            "Single turns",
            "These have no history, so the three networks are one.",
            header,
            [row(Run(name), "CASA-NLU") for name in ("ATIS", "SNIPS")],
            texts=2,
        ),
        table("Context signals", "CASA-NLU, with its own history.", header, ablations, texts=2),
        table(
            "The data",
            "Counted on the training split, without empty turns. The paper seems to count "
            "`B-` and `I-` tags\nas slot labels for ATIS. Its Cable set is private, and media "
            "stands in for it.",
            ["Data", "Train / dev / test turns", "Intents", "Slots", "Acts", "Mean user turns"],
            sizes,
        ),
    ]


def main():
    given = arguments(__doc__, work=ROOT / "build" / "casa", jobs=2)
    given.work.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
        found = pool.map(partial(scores, data=given.data, work=given.work), runs())
        results = dict(zip(runs(), found, strict=True))
    (ROOT / "docs/research/casa-results.md").write_text(
        "\n\n".join(page(results, given.data)) + "\n", "utf-8"
    )


if __name__ == "__main__":
    main()
