"""Which measures a kind of label allows, and on which messages each is taken."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from towhom.addressees.model import LONGEST_SESSION
from towhom.evaluation import gold, measures
from towhom.evaluation.guesses import Guesses
from towhom.labels import LabelledChat


class Measure(NamedTuple):
    title: str
    of_addressees: bool = False


MEASURES = {
    "link_precision": Measure("Link precision"),
    "link_recall": Measure("Link recall"),
    "link_f": Measure("Link F"),
    "link_calibration_error": Measure("Link calibration error"),
    "vi": Measure("Threads: scaled VI"),
    "one_to_one": Measure("Threads: one-to-one"),
    "exact_f": Measure("Threads: exact F"),
    "addressee": Measure("Addressee", True),
    "addressee_nobody_named": Measure("Addressee, nobody named", True),
    "addressee_calibration_error": Measure("Addressee calibration error", True),
    "native_parent": Measure("Hidden native replies: parent"),
    "native_addressee": Measure("Hidden native replies: addressee", True),
    "others_to_room": Measure("Other messages sent to the room", True),
    "hidden_mention": Measure("Hidden mentions: addressee", True),
    "p_at_1": Measure("P@1", True),
    "p_at_2": Measure("P@2", True),
    "p_at_3": Measure("P@3", True),
    "session_accuracy": Measure("Whole sessions right", True),
    **{f"line_{n}": Measure(f"P@1 on line {n}", True) for n in range(1, LONGEST_SESSION + 1)},
    "overlapping_rate": Measure("Overlapping Rate", True),
    "overlapping_rate_as_printed": Measure("Overlapping Rate, as printed", True),
    "gate_precision": Measure("Precision of yes"),
    "gate_recall": Measure("Recall of yes"),
    "gate_recall_with_unsure": Measure("Recall of yes and unsure"),
    "gate_right": Measure("Right"),
    "gate_unsure": Measure("Unsure"),
    "gate_wrong": Measure("Wrong"),
    "intent_accuracy": Measure("Intent accuracy"),
    "intent_macro_f": Measure("Mean F of the intents"),
    "intent_calibration_error": Measure("Intent calibration error"),
    "in_scope_accuracy": Measure("Intent accuracy, in scope"),
    "out_of_scope_recall": Measure("Out-of-scope recall"),
    "slot_precision": Measure("Slot precision"),
    "slot_recall": Measure("Slot recall"),
    "slot_f": Measure("Slot F"),
    "turn_accuracy": Measure("Whole turns right"),
    "seen_intent_accuracy": Measure("Trained intents: accuracy"),
    "seen_slot_f": Measure("Trained intents: slot F"),
    "first_turn_accuracy": Measure("First turns: accuracy"),
    "later_turn_accuracy": Measure("Later turns: accuracy"),
    "intent_accuracy_gold_history": Measure("Gold history: accuracy"),
    "slot_f_gold_history": Measure("Gold history: slot F"),
    "seen_intent_accuracy_gold_history": Measure("Gold history, trained: accuracy"),
    "seen_slot_f_gold_history": Measure("Gold history, trained: slot F"),
}


class Result(NamedTuple):
    measure: str
    value: float
    messages: int


@dataclass(frozen=True)
class Score:
    """One measure: the model's value, each simple rule's, and the number of messages scored."""

    model: float
    rules: dict[str, float]
    messages: int


def side_by_side(
    model: Iterable[Result], rules: Mapping[str, Iterable[Result]]
) -> dict[str, Score]:
    scores = {name: Score(value, {}, messages) for name, value, messages in model}
    for title, results in rules.items():
        for name, value, _ in results:
            scores[name].rules[title] = value
    return scores


Pairs = Sequence[tuple[LabelledChat, Guesses]]


def score(pairs: Pairs) -> Iterator[Result]:
    """Every measure for which there are both labels and guesses."""
    for scorer in (_links, _threads, _addressees, _native_replies, _mentions):
        yield from scorer(pairs)


def _share(name: str, outcomes: Sequence[bool]) -> Iterator[Result]:
    if outcomes:
        yield Result(name, measures.share(outcomes), len(outcomes))


def _calibration(name: str, stated: Sequence[float], right: Sequence[bool]) -> Iterator[Result]:
    if stated:
        yield Result(name, measures.calibration_error(stated, right), len(right))


def _links(pairs: Pairs) -> Iterator[Result]:
    cases = [(c, n, chat, g) for c, (chat, g) in enumerate(pairs) if g.parents for n in chat.links]
    if not cases:
        return
    true = {(c, n, parent) for c, n, chat, _ in cases for parent in chat.links[n]}
    found = measures.precision_recall(true, {(c, n, g.parents[n]) for c, n, _, g in cases})
    for name, value in zip(("link_precision", "link_recall", "link_f"), found, strict=True):
        yield Result(name, value, len(cases))
    spoken = [
        (g.parent_probabilities[n], g.parents[n] in chat.links[n])
        for _, n, chat, g in cases
        if g.parent_probabilities and chat.messages[n].kind == "message"
    ]
    yield from _calibration(
        "link_calibration_error", [p for p, _ in spoken], [r for _, r in spoken]
    )


def _threads(pairs: Pairs) -> Iterator[Result]:
    cases = [
        ((c, thread), (c, g.threads[n]))
        for c, (chat, g) in enumerate(pairs)
        if g.threads
        for n, thread in chat.threads.items()
    ]
    scorers: dict[str, Callable[[measures.Labels, measures.Labels], float]] = {
        "vi": measures.scaled_vi,
        "one_to_one": measures.one_to_one,
        "exact_f": measures.exact_f,
    }
    if cases:
        true, guessed = zip(*cases, strict=True)
        for name, scorer in scorers.items():
            yield Result(name, scorer(true, guessed), len(cases))


def _addressees(pairs: Pairs) -> Iterator[Result]:
    right, unnamed, stated = [], [], []
    for chat, guesses in pairs:
        for n, addressee in gold.addressees(chat).items() if guesses.addressees else ():
            right.append(guesses.addressees[n] == addressee)
            stated += guesses.addressee_probabilities[n : n + 1]
            if gold.names_nobody(chat, n):
                unnamed.append(right[-1])
    yield from _share("addressee", right)
    yield from _share("addressee_nobody_named", unnamed)
    yield from _calibration("addressee_calibration_error", stated, right)


def _native_replies(pairs: Pairs) -> Iterator[Result]:
    """Replies to someone else. The share sent to the room shows if threads are started at all."""
    parents, addressees, to_room = [], [], []
    has_replies = any(chat.replies for chat, _ in pairs)
    for chat, guesses in pairs if has_replies else ():
        if not chat.replies and (chat.links or chat.threads or chat.addressees):
            continue  # a chat with another kind of label
        for n, message in enumerate(chat.messages):
            parent = chat.replies.get(n)
            if parent is None:
                if guesses.addressees and message.kind == "message":
                    to_room.append(guesses.addressees[n] is None)
            elif (author := chat.messages[parent].person.key) != message.person.key:
                parents += [guessed == parent for guessed in guesses.parents[n : n + 1]]
                addressees += [guessed == author for guessed in guesses.addressees[n : n + 1]]
    yield from _share("native_parent", parents)
    yield from _share("native_addressee", addressees)
    yield from _share("others_to_room", to_room)


def _mentions(pairs: Pairs) -> Iterator[Result]:
    right = [
        guesses.addressees[n] in people
        for chat, guesses in pairs
        if guesses.addressees
        for n, people in chat.addressees.items()
    ]
    yield from _share("hidden_mention", right)
