"""Tells when the listener and another bot are only keeping each other going."""

from collections.abc import Sequence
from itertools import pairwise

from towhom.gate.lines import GateMessage

MOST_EXCHANGES = 5
"""With another bot, while no person speaks."""
_MOST_LINES = 20  # for bots that send several messages a turn
_PAUSE = 90  # seconds of silence that end a run
_TYPING = 8  # characters a second, reading included, that no person keeps up


def is_machine(line: GateMessage, past: Sequence[GateMessage]) -> bool:
    """It is marked as a bot, or has been answering faster than people type."""
    return line.bot or _is_too_quick(line, _run(line, past))


def is_loop(line: GateMessage, past: Sequence[GateMessage]) -> bool:
    """`past` has the latest first."""
    run = _run(line, past)
    exchanges = sum(later.mine and not earlier.mine for later, earlier in pairwise(run))
    if not exchanges:
        return False
    repeats = sum(remark.text == line.text for remark in run[1:] if not remark.mine)
    mine = [remark for remark in run if remark.mine]
    if not (line.bot or _is_too_quick(line, run)):  # it may be a person, who must not be ignored
        polite = len(run) > 4 and all(remark.is_courtesy for remark in run[:4]) and not line.asks
        stuck = repeats > 1 and mine[0].text in [remark.text for remark in mine[1:]]
        return polite or (stuck and not line.names_me and len(line.subjects) > 2)
    if repeats or exchanges >= MOST_EXCHANGES or (exchanges > 1 and len(run) > _MOST_LINES):
        return True
    if line.is_courtesy and mine[0].is_courtesy:
        return not line.asks or exchanges > 2
    has_business = line.asks or mine[0].asks or (line.names_me and not line.is_courtesy)
    return exchanges > 1 and not has_business


def _run(line: GateMessage, past: Sequence[GateMessage]) -> list[GateMessage]:
    """The line and those before it, back to a pause or to another person's."""
    run = [line]
    for remark in past:
        ours = remark.mine or remark.bot or remark.speaker == line.speaker
        if not ours or run[-1].seconds - remark.seconds > _PAUSE:
            break
        run.append(remark)
    return run


def _is_too_quick(line: GateMessage, run: list[GateMessage]) -> bool:
    answers = [(a, b) for a, b in pairwise(run) if a.speaker == line.speaker and b.mine]
    if all(answer.seconds % 60 == 0 for answer, _ in answers):
        return False  # there are none, or the clock shows only minutes
    characters = sum(len(answer.text) for answer, _ in answers)
    seconds = sum(max(answer.seconds - before.seconds, 1) for answer, before in answers)
    return characters > 20 and characters > _TYPING * seconds
