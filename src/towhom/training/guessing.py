"""Gives unlabelled chats a teacher's links, so that a network can learn from them too.

The teacher reads the chats as they are. Its pupil gets them varied, mostly without the names that
gave the answers away, and so has something to learn even from a teacher no better than itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from towhom.labels import LabelledChat
from towhom.labels.chat import connected_threads
from towhom.replies.vocabulary import Vocabulary
from towhom.training.reply_examples import Examples
from towhom.training.reply_task import Teacher

_LEAD_IN = 30  # a chat's first lines answer lines that it does not have
_DRAWS = 4
_SHARPNESS = 1.5


def guess_links(
    chats: Sequence[LabelledChat], vocabulary: Vocabulary, teacher: Teacher
) -> Iterator[LabelledChat]:
    """Each chat several times, with links drawn by the teacher's probabilities. None has events."""
    generator = torch.Generator().manual_seed(0)
    for chat in chats:
        if not (lines := range(_LEAD_IN, len(chat.messages))):
            continue
        marked = replace(chat, links={n: [n] for n in lines})
        examples = Examples([(marked, True)], vocabulary, teacher.numbers)
        scores = torch.cat([teacher.scores(batch) for batch in examples.batches(512)])
        chances = (scores * _SHARPNESS).softmax(dim=1)
        draws = torch.multinomial(chances, _DRAWS, replacement=True, generator=generator)
        for parents in examples.options.gather(1, draws).T.tolist():
            links = {n: [parent] for n, parent in zip(lines, parents, strict=True)}
            yield replace(chat, links=links, threads=connected_threads(links))
