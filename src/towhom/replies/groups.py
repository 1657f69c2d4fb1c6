"""The groups of features that a model's card can name.

A stored model must keep its answers, so a group never changes. New features form a new group.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from towhom.replies.features import Features
from towhom.replies.lines import KINDS, TRAITS, Lines
from towhom.replies.native_links import native_links
from towhom.runtime.graph import Array

Group = Literal["basic", "kinds", "native_links", "bot_exchanges"]
"""`basic` is all of `features.py` and a line's first traits, and `kinds` is its other traits.
`bot_exchanges` is a rule, applied to the network's scores."""
FORMAT_1: tuple[Group, ...] = ("basic", "bot_exchanges")
LATEST: tuple[Group, ...] = ("basic", "kinds", "native_links", "bot_exchanges")


def trait_count(groups: Sequence[Group]) -> int:
    return TRAITS + KINDS if "kinds" in groups else TRAITS


def traits_of(lines: Lines, groups: Sequence[Group]) -> Array:
    return np.ascontiguousarray(lines["traits"][:, : trait_count(groups)])


def extend(basic: Features, lines: Lines, start: int, groups: Sequence[Group]) -> Features:
    """Add the pair features of the other groups to those of `lines[start:]`."""
    if "native_links" not in groups:
        return basic
    own = np.arange(start, start + len(basic.parents))
    links = native_links(lines, own, basic.parents, basic.allowed)
    return basic._replace(pairs=np.concatenate([basic.pairs, links], axis=2))
