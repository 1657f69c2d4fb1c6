"""The groups of features that a model's card can name.

A stored model must keep its answers, so a group never changes. New features form a new group.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from towhom.replies.lines import KINDS, TRAITS, Texts
from towhom.runtime.graph import Array

Group = Literal["basic", "kinds", "native_links", "native_habits", "bot_exchanges"]
"""`basic` is all of `features.py` and a line's first traits, and `kinds` is its other traits.
`bot_exchanges` is a rule, applied to the network's scores."""
FORMAT_1: tuple[Group, ...] = ("basic", "bot_exchanges")
LATEST: tuple[Group, ...] = ("basic", "kinds", "native_links", "native_habits", "bot_exchanges")


def trait_count(groups: Sequence[Group]) -> int:
    return TRAITS + KINDS if "kinds" in groups else TRAITS


def traits_of(texts: Texts, groups: Sequence[Group]) -> Array:
    return np.ascontiguousarray(texts.traits[:, : trait_count(groups)])
