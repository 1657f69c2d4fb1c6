"""Split a bot's data, for a dev set and for cross-validation."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from towhom.datasets.intents.bot import Conversation
from towhom.intents.words import phrase_of

_Conversations = list[Conversation]
_HELD_OUT, _MOST_HELD_OUT = 8, 2000


def deal(conversations: Sequence[Conversation], folds: int, seed: int) -> list[_Conversations]:
    """Split into folds, each intent evenly. A dialogue stays whole, as do an example's copies."""
    groups = defaultdict[object, _Conversations](list)
    for number, conversation in enumerate(conversations):
        key = phrase_of(conversation.turns[0].text) if conversation.alone else number
        groups[key].append(conversation)
    order = list(groups.values())
    Random(seed).shuffle(order)
    order.sort(key=lambda g: (True, str(g[0].turns[-1].intent)) if g[0].alone else (False, ""))
    return [[c for group in order[fold::folds] for c in group] for fold in range(folds)]


def hold_out(
    conversations: Sequence[Conversation], seed: int
) -> tuple[_Conversations, _Conversations]:
    """Hold out about an eighth as dev, but never the last two examples of an intent."""
    left = Counter(turn.intent for c in conversations for turn in c.turns)
    candidates, *rest = deal(conversations, max(_HELD_OUT, left.total() // _MOST_HELD_OUT), seed)
    train, dev = [c for fold in rest for c in fold], []
    for conversation in candidates:
        own = Counter(turn.intent for turn in conversation.turns)
        if all(left[intent] - count >= 2 for intent, count in own.items()):
            left -= own
            dev.append(conversation)
        else:
            train.append(conversation)
    return (train, dev) if train else (dev, [])
