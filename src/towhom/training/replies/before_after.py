"""Score a model on held-out stretches before and after adapting, and say whether it helped."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from scipy.stats import binomtest

from towhom.core.messages import Message
from towhom.evaluation import Score, measures
from towhom.evaluation.guesses import RULES, Guesses, by_model
from towhom.pipeline.models import Models
from towhom.training.replies.stretches import Stretch

BASE = "base model"
"""Among a score's rules, the value before adapting."""
TITLES = {
    "parent": "Parent",
    "addressee": "Addressee",
    "others_start": "Others that start a thread",
    "others_to_room": "Others sent to the room",
}
_ENOUGH = 50  # held-out labels; with fewer, only a plain gain can be told
_CHANCE = 0.05
_ENOUGH_STARTS = 20

_Outcomes = dict[str, list[bool]]


class Comparison(NamedTuple):
    scores: dict[str, Score]
    outcome: Literal["helped", "unclear", "did not help"]
    verdict: str
    """The outcome, with its grounds, in a sentence or two."""


def compare(stretches: Sequence[Stretch], base: Models, adapted: Models) -> Comparison:
    """Score links with native replies in view, and those replies hidden, as `evaluate` does."""
    before, after = (_outcomes(stretches, partial(by_model, models=m)) for m in (base, adapted))
    rivals = {BASE: before} | {title: _outcomes(stretches, rule) for title, rule in RULES.items()}
    scores = {
        name: Score(
            measures.share(after[name]),
            {title: measures.share(found[name]) for title, found in rivals.items() if found[name]},
            len(after[name]),
        )
        for name in TITLES
        if after[name]
    }
    return judge(before, after, sum(len(s.chat.links) for s in stretches), scores)


def judge(before: _Outcomes, after: _Outcomes, links: int, scores: dict[str, Score]) -> Comparison:
    """Judge by a sign test on the parents. Few `links` cannot show that fewer starts are right."""
    changes = [new - old for old, new in zip(before["parent"], after["parent"], strict=True)]
    gained, lost, count = changes.count(1), changes.count(-1), len(changes)
    grounds = f"{gained:,} became right and {lost:,} became wrong, of {count:,} held-out parents"
    old, new = sum(before["others_start"]), sum(after["others_start"])
    if links < _ENOUGH and old >= _ENOUGH_STARTS and new < old / 2:
        verdict = f"Adapting did not help: the model started {new:,} threads in place of {old:,}."
        return Comparison(scores, "did not help", verdict)
    if gained > lost and binomtest(gained, gained + lost, alternative="greater").pvalue < _CHANCE:
        return Comparison(scores, "helped", f"Adapting helped: {grounds}.")
    error = math.sqrt(gained + lost)  # the standard error of their difference
    if count < _ENOUGH and lost - gained <= error:
        verdict = f"There are too few held-out labels to tell whether adapting helped: {grounds}."
        return Comparison(scores, "unclear", verdict)
    if gained - lost > error:
        verdict = f"Adapting did not clearly help: {grounds}, which may be chance."
        return Comparison(scores, "unclear", verdict)
    doubt = ", though these are too few to be sure" * (count < _ENOUGH)
    return Comparison(scores, "did not help", f"Adapting did not help: {grounds}{doubt}.")


def _outcomes(
    stretches: Sequence[Stretch], guess: Callable[[Sequence[Message]], Guesses]
) -> _Outcomes:
    found: _Outcomes = defaultdict(list)
    for stretch in stretches:
        chat, hidden = stretch.chat, guess(stretch.chat.messages)
        as_used = guess(chat.as_used().messages) if chat.links and chat.replies else hidden
        keys = [message.person.key for message in chat.messages]
        for n in stretch.positions:
            guesses = as_used if n in chat.links else hidden
            parent, addressee = guesses.parents[n : n + 1], guesses.addressees[n : n + 1]
            right = chat.links.get(n, [chat.replies[n]] if n in chat.replies else [])
            if not right:
                found["others_start"] += [guessed == n for guessed in parent]
                found["others_to_room"] += [guessed is None for guessed in addressee]
                continue
            found["parent"] += [guessed in right for guessed in parent]
            people = {None if p == n else keys[p] for p in right}
            if len(people) == 1 and keys[n] not in people:  # the label alone tells who is meant
                found["addressee"] += [guessed in people for guessed in addressee]
    return found
