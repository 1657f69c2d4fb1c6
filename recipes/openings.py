"""The first few lines of chats, for the default model.

Logs are long, so they seldom show a line with only one or two before it. A new room always does.
"""

from random import Random

from towhom.training.replies.variations import Chances, select, vary

QUIET = Chances(few_threads=1, no_names=0.7, no_times=0.5, foreign=0.05)


def cut_openings(chats, copies=4):
    """Runs of up to six lines from the start of a thread, without the threads begun before it."""
    rng, openings = Random(0), []
    for chat in chats * copies:
        repeats, share = (1, 0.12) if chat.links else (3, 1)  # the busy logs have many more threads
        for part in (part for _ in range(repeats) for part in vary(chat, QUIET, rng)):
            firsts = {thread: n for n, thread in sorted(part.threads.items(), reverse=True)}
            for first in (n for n in firsts.values() if rng.random() < share):
                near = (n for n in range(first, first + 20) if n in part.threads)
                lines = [n for n in near if firsts[part.threads[n]] >= first]
                openings.append(select(part, lines[: rng.randint(2, 6)]))
    return [opening for opening in openings if opening.label_count > 1]
