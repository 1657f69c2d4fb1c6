"""Tell when my bot and another bot are only keeping each other going."""

from collections.abc import Sequence
from itertools import pairwise

from towhom.gate.lines import GateMessage

MOST_EXCHANGES = 5
"""With another bot, while no person speaks."""
_MOST_MESSAGES = 20  # for bots that send several messages a turn
_PAUSE = 90  # seconds of silence that end a run
_AT_ONCE = 3  # seconds, in which nobody reads an answer and pastes another
_TYPING = 8  # characters a second, reading included, that no person keeps up


def is_machine(message: GateMessage, past: Sequence[GateMessage]) -> bool:
    """Return whether the speaker is marked as a bot, or answers faster than people type."""
    return message.bot or _is_too_quick(message, _run(message, past))


def is_loop(message: GateMessage, past: Sequence[GateMessage]) -> bool:
    """Return whether a message continues a loop with me. `past` has the latest first."""
    run = _run(message, past)
    exchanges = sum(later.mine and not earlier.mine for later, earlier in pairwise(run))
    if not exchanges:
        return False
    repeats = sum(earlier.text == message.text for earlier in run[1:] if not earlier.mine)
    mine = [earlier for earlier in run if earlier.mine]
    if not message.bot and not _is_instant(message, run):  # a person must not be ignored
        if exchanges < MOST_EXCHANGES:
            return False
        is_idle = repeats >= exchanges - 1 or all(line.is_courtesy for line in run[:exchanges])
        is_call = message.names_me or message.asks
        return _is_too_quick(message, run) or (is_idle and not is_call)
    if repeats or exchanges >= MOST_EXCHANGES or (exchanges > 1 and len(run) > _MOST_MESSAGES):
        return True
    if message.is_courtesy and mine[0].is_courtesy:
        return not message.asks or exchanges > 2
    has_business = message.asks or mine[0].asks or (message.names_me and not message.is_courtesy)
    return exchanges > 1 and not has_business


def _run(message: GateMessage, past: Sequence[GateMessage]) -> list[GateMessage]:
    """Return the message and those before it, back to a pause or to another person's."""
    run = [message]
    for earlier in past:
        ours = earlier.mine or earlier.bot or earlier.speaker == message.speaker
        if not ours or run[-1].seconds - earlier.seconds > _PAUSE:
            break
        run.append(earlier)
    return run


def _answers(message: GateMessage, run: list[GateMessage]) -> list[tuple[GateMessage, GateMessage]]:
    """Return each message of this speaker's that follows one of mine, with mine."""
    return [(a, b) for a, b in pairwise(run) if a.speaker == message.speaker and b.mine]


def _is_instant(message: GateMessage, run: list[GateMessage]) -> bool:
    """Return whether the speaker keeps answering at once, and is not calling me now."""
    waits = [answer.seconds - before.seconds for answer, before in _answers(message, run)]
    is_prompt = len(waits) > 1 and max(waits) <= _AT_ONCE
    return is_prompt and not message.names_me and _is_too_quick(message, run)


def _is_too_quick(message: GateMessage, run: list[GateMessage]) -> bool:
    answers = _answers(message, run)
    if all(answer.seconds % 60 == 0 for answer, _ in answers):
        return False  # there are none, or the clock shows only minutes
    characters = sum(len(answer.text) for answer, _ in answers)
    seconds = sum(max(answer.seconds - before.seconds, 1) for answer, before in answers)
    return characters > 20 and characters > _TYPING * seconds
