"""Train W2W, its baselines and ablations, and write docs/research/w2w-results.md and its figure.

The work folder keeps every checkpoint and result, so an interrupted run goes on where it stopped.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import w2w_case
from recipe import IRC, ROOT, arguments, table
from w2w_runs import EPOCHS, NETWORKS, RUNS, chats, trained, transcript

from towhom.evaluation.overlap import agreed_sessions, overlapping_rate
from towhom.evaluation.predictors import predictor
from towhom.evaluation.protocols import SESSION_RULES, Outcomes, judge
from towhom.pipeline.models import load_models
from towhom.readers.reading import Reading

ROWS = {
    "preceding": "Preceding",
    "subsequent": "Subsequent",
    **dict(reversed(NETWORKS.items())),
    "shipped": "W2W, shipped",
    "default": "Default model",
}
# P@1 and session accuracy, from Table 3 of Gu et al. (ACL 2021).
PUBLISHED = {
    "Preceding": ["63.50 / 40.46", "56.84 / 21.06", "54.97 / 13.08"],
    "Subsequent": ["61.03 / 40.25", "54.57 / 20.26", "53.07 / 12.79"],
    "DRNN": ["72.75 / 58.18", "65.58 / 34.47", "62.60 / 22.58"],
    "SIRNN": ["75.98 / 62.06", "70.88 / 40.66", "68.13 / 28.05"],
    "W2W": ["77.55 / 63.81", "73.52 / 44.14", "73.42 / 34.23"],
}
ABLATED = {"no-pam": "No PAM", "forward": "Forward only", "no-position": "No position embedding"}
BLOCK = 50


def outcomes(name, data, work):
    """A model's outcomes on test under each protocol, and against the annotators."""
    path = work / f"{name}.npz"
    if not path.exists():
        model, length = name.split("-")[:2]
        if name in RUNS:
            predict = trained(name, data, work)
        else:
            shipped = "w2w" if model == "shipped" else model
            predict = SESSION_RULES.get(model) or predictor(load_models(shipped))
        sessions = transcript(data, "test").sessions(int(length))
        answers = {}  # protocols 1 and 2 ask the same question

        def once(asked):
            if (key := asked.labels.tobytes()) not in answers:
                answers[key] = predict(asked)
            return answers[key]

        found = [judge(sessions, once, protocol) for protocol in (1, 2, 3)]
        if length == "10":
            found.append(judge(agreed(data)[0], predict, protocol=1))
        np.savez(path.with_suffix(".partial.npz"), *([o.scored, o.ranks] for o in found))
        path.with_suffix(".partial.npz").replace(path)
    with np.load(path) as stored:
        return [Outcomes(scored.astype(bool), ranks) for scored, ranks in stored.values()]


def agreed(data):
    annotators = data / IRC / "annotation-process/test-individual"
    return agreed_sessions(chats(data, "test"), annotators, 10, Reading())


def resampled(found):
    """P@1 in 2,000 bootstrap samples. Sessions overlap, so they are drawn in blocks."""
    block = np.arange(len(found.scored)) // BLOCK
    right, scored = (
        np.bincount(block, lines.sum(axis=1))
        for lines in (found.scored & (found.ranks == 0), found.scored)
    )
    drawn = np.random.default_rng(0).integers(len(right), size=(2000, len(right)))
    return 100 * right[drawn].sum(axis=1) / scored[drawn].sum(axis=1)


def p_at_1(found, against=None):
    """P@1 with its 95% interval, or the difference from another model on the same sessions."""
    value, samples, sign = found.precision_at(1), resampled(found), ""
    if against is not None:
        value, samples, sign = value - against.precision_at(1), samples - resampled(against), "+"
    low, high = np.percentile(samples, [2.5, 97.5])
    return f"{value:{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def by_length(title, note, cell, rows=ROWS):
    header = ["Model", *(f"Length {length}" for length in EPOCHS)]
    body = [[rows[model], *(cell(model, length) for length in EPOCHS)] for model in rows]
    return table(title, note, header, body)


def page(results, weights):
    def get(model, length=10, protocol=1):
        return results[f"{model}-{length}"][protocol - 1]

    def rest(model, length):
        found = get(model, length)
        figures = found.precision_at(2), found.precision_at(3), found.session_accuracy()
        return " / ".join(f"{figure:.1f}" for figure in figures)

    sizes = ", ".join(f"{len(get('w2w', n).scored):,} of length {n}" for n in EPOCHS)
    full, others = get("w2w"), {m: ROWS[m] for m in ("preceding", "drnn", "sirnn")}
    ablations = [
        [title, p_at_1(found), p_at_1(found, full)]
        for name, title in ABLATED.items()
        for found in results[f"w2w-10-{name}"][:1]
    ]
    by_line = [[ROWS[m], *(f"{p:.1f}" for p, _ in get(m).by_position().values())] for m in ROWS]
    rates = [
        [ROWS[m], *(f"{overlapping_rate(get(m, 10, 4), weights, p):.1f}" for p in (False, True))]
        for m in ROWS
    ]
    sections = [
        "# W2W results",
        "`python recipes/w2w_table.py` writes this page; [W2W](w2w.md) explains it. The sessions "
        f"are from\nUbuntu IRC test: {sizes}. Brackets hold 95% bootstrap\nintervals, over blocks "
        f"of {BLOCK} sessions. Each network was trained once, for each length, so\nthe intervals "
        "leave out the spread between seeds.",
        by_length("Protocol 1: P@1", "", lambda m, n: p_at_1(get(m, n))),
        by_length("W2W's lead in that", "", lambda m, n: p_at_1(get("w2w", n), get(m, n)), others),
        by_length("Protocol 1: P@2, P@3 and whole sessions", "", rest),
        table(
            "Published, on other data",
            "P@1 and whole sessions on the original Ubuntu corpus, as listed by Gu et al. (2021)."
            "\nThe data differs, so only the gaps between rows can be compared with those above.",
            ["Model", *(f"Length {length}" for length in EPOCHS)],
            [[name, *figures] for name, figures in PUBLISHED.items()],
        ),
        by_length("Protocol 2: P@1", "", lambda m, n: p_at_1(get(m, n, 2))),
        by_length("Protocol 3: P@1", "", lambda m, n: p_at_1(get(m, n, 3))),
        table("Ablations", "Protocol 1, length 10.", ["W2W with", "P@1", "Change"], ablations),
        table("P@1 by line", "Protocol 1, length 10.", ["Model", *range(1, 11)], by_line),
        table(
            "Overlapping Rate",
            "Against the three annotators of Kummerfeld et al. (2019), on lines that name nobody, "
            f"in {len(weights):,}\nsessions of 10.",
            ["Model", "Corrected", "As printed"],
            rates,
        ),
    ]
    return "\n\n".join(sections)


def main():
    given = arguments(__doc__, work=ROOT / "build" / "w2w", jobs=2)
    given.work.mkdir(parents=True, exist_ok=True)
    names = list(dict.fromkeys([*RUNS, *(f"{model}-{n}" for model in ROWS for n in EPOCHS)]))
    with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
        found = pool.map(partial(outcomes, data=given.data, work=given.work), names)
        results = dict(zip(names, found, strict=True))
    (ROOT / "docs/research/w2w-attention.svg").write_text(w2w_case.heat_map(), "utf-8")
    case = table("The five-line case", *w2w_case.answers(given.data, given.work))
    text = f"{page(results, agreed(given.data)[1])}\n\n{case}\n"
    (ROOT / "docs/research/w2w-results.md").write_text(text, "utf-8")


if __name__ == "__main__":
    main()
