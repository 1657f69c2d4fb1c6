"""Which measures a kind of label allows, and on which messages each is taken."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from towhom.core.messages import Message
from towhom.datasets.chats import LabelledChat
from towhom.evaluation import gold, measures
from towhom.evaluation.guesses import Guesses
from towhom.evaluation.scores import Result

Pairs = Sequence[tuple[LabelledChat, Guesses]]


def score(
    chats: Iterable[LabelledChat], guess: Callable[[Sequence[Message]], Guesses]
) -> Iterator[Result]:
    """Yield every measure for which there are both labels and guesses.

    Links are scored with the native replies in view, and those replies with all of them hidden.
    """
    as_used, hidden = [], []
    for chat in chats:
        as_used.append((chat, guesses := guess(chat.as_used().messages)))
        hidden.append((chat, guess(chat.messages) if chat.links and chat.replies else guesses))
    for scorer in (_parents, _links, _threads, _addressees):
        yield from scorer(as_used)
    yield from _native_replies(hidden)
    yield from _mentions(hidden)


def _share(name: str, outcomes: Sequence[bool]) -> Iterator[Result]:
    if outcomes:
        yield Result(name, measures.share(outcomes), len(outcomes))


def _calibration(name: str, stated: Sequence[float], right: Sequence[bool]) -> Iterator[Result]:
    if stated:
        yield Result(name, measures.calibration_error(stated, right), len(right))


def _parents(pairs: Pairs) -> Iterator[Result]:
    """Score the messages of people in users' chats. A start counts as an answer."""
    cases = [
        (n, chat.links[n], guesses.parents[n])
        for chat, guesses in pairs
        if chat.is_export and guesses.parents
        for n in chat.links
        if chat.messages[n].kind == "message" and not chat.messages[n].bot
    ]
    yield from _share("parent", [guessed in right for _, right, guessed in cases])
    if cases:
        starts = {case for case, (n, right, _) in enumerate(cases) if n in right}
        found = {case for case, (n, _, guessed) in enumerate(cases) if n == guessed}
        yield Result("start_f", measures.precision_recall(starts, found).f, len(cases))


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
    stated, right = [p for p, _ in spoken], [is_right for _, is_right in spoken]
    yield from _calibration("link_calibration_error", stated, right)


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
        if not guesses.addressees:
            continue
        for n, addressee in gold.addressees(chat).items():
            right.append(guesses.addressees[n] == addressee)
            if guesses.addressee_probabilities:
                stated.append(guesses.addressee_probabilities[n])
            if gold.names_nobody(chat, n):
                unnamed.append(right[-1])
    yield from _share("addressee", right)
    yield from _share("addressee_nobody_named", unnamed)
    yield from _calibration("addressee_calibration_error", stated, right)


def _native_replies(pairs: Pairs) -> Iterator[Result]:
    """Score the replies to someone else, and how many other messages are sent to the room."""
    parents, addressees, to_room = [], [], []
    if not any(chat.replies for chat, _ in pairs):
        return
    for chat, guesses in pairs:
        if not chat.replies and (chat.links or chat.threads or chat.addressees):
            continue  # a chat with another kind of label
        for n, message in enumerate(chat.messages):
            parent = chat.replies.get(n)
            if parent is None:
                if guesses.addressees and message.kind == "message":
                    to_room.append(guesses.addressees[n] is None)
            elif (author := chat.messages[parent].person.key) != message.person.key:
                if guesses.parents:
                    parents.append(guesses.parents[n] == parent)
                if guesses.addressees:
                    addressees.append(guesses.addressees[n] == author)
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
