"""Pair features from the native replies around a line. N lines, K candidates each."""

import numpy as np

from towhom.replies.lines import Lines
from towhom.runtime.graph import Array

COUNT = 6


def native_links(lines: Lines, own: Array, parents: Array, allowed: Array) -> Array:
    """Return (N, K, COUNT): how the platform links each candidate to the other candidates."""
    found = np.zeros((*parents.shape, COUNT), np.float32)
    answers = lines["answers"][parents] * allowed  # (N, K)
    if not len(rows := answers.any(axis=1).nonzero()[0]):
        return found
    own, parents, allowed, answers = own[rows], parents[rows], allowed[rows], answers[rows]
    ids, speakers, each = lines["id"][parents], lines["speaker"], np.arange(len(rows))[:, None]
    mine = (speakers[parents] == speakers[own, None]) & allowed
    my_last = mine.argmax(axis=1)[:, None]
    my_id, my_parent = (column[each, my_last] * mine[each, my_last] for column in (ids, answers))
    answered_by = ids[:, :, None] == answers[:, None]  # (N, K, K)
    features = [
        answered_by.any(axis=2),
        (answered_by & mine[:, None]).any(axis=2),
        answered_by[:, :, 0],  # by the line just above
        ids == my_parent,
        (answers == my_id) & (my_id != 0),
        (answers == my_parent) & (my_parent != 0) & ~mine,
    ]
    found[rows] = np.stack(features, axis=2) & allowed[:, :, None]
    return found
