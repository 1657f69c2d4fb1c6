"""Any model as a predictor for sessions. It gets the words and the order of speakers, no more."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from towhom.addressees.model import AddresseeModel
from towhom.addressees.numbering import NOBODY, words_of
from towhom.core.messages import Message
from towhom.datasets.chats.sessions import Sessions
from towhom.evaluation.protocols import Predictor, preceding
from towhom.pipeline.models import Models
from towhom.pipeline.stream import analyze_messages
from towhom.readers.reading import Reading
from towhom.runtime.graph import Array

_SESSIONS_AT_ONCE = 1024


def predictor(models: Models) -> Predictor:
    if models.addressees is not None:
        return partial(_by_windows, models.addressees)
    return partial(_by_replies, models)


def _by_windows(model: AddresseeModel, sessions: Sessions) -> Array:
    length = sessions.lines.shape[1]
    scores = np.zeros((len(sessions), length, length))
    for start in range(0, len(sessions), _SESSIONS_AT_ONCE):
        part = sessions[start : start + _SESSIONS_AT_ONCE]
        needed, rows = np.unique(part.lines.ravel(), return_inverse=True)
        vectors = model.encode([words_of(part.transcript.texts[line]) for line in needed])
        runs = np.arange(part.lines.size).reshape(part.lines.shape)
        reading = model.read(vectors[rows], part.speakers.ravel(), runs, part.labels)
        session, line = np.divmod(reading.lines, length)
        scores[start + session, line, reading.people] = reading.probabilities
    return scores


def _by_replies(models: Models, sessions: Sessions) -> Array:
    """Each person's share of the reply chains, with the room left out."""
    length = sessions.lines.shape[1]
    scores = np.zeros((len(sessions), length, length))
    messages = _as_channels(sessions)
    for row in analyze_messages(messages, models, top=length, on_repeat=Reading().reject_repeat):
        session, line = int(row.channel or 0), int(row.id)
        speakers, shares = sessions.speakers[session], scores[session]
        for parent, probability in row.reply_candidates or ():
            if parent is not None and speakers[int(parent)] == speakers[line]:
                shares[line] += probability * shares[int(parent)]
            elif parent is not None:
                shares[line, speakers[int(parent)]] += probability
        if (
            row.addressee_source != "model"
            and row.addressee_ids[:1]
            and row.addressee_ids[0] in _KEYS
        ):
            shares[line] = np.arange(length) == _KEYS[row.addressee_ids[0]]
    # It has no opinion of those who speak later, so the nearest comes first.
    tie_break: Array = 1e-7 * (preceding(sessions) + length)
    return scores + tie_break


_KEYS = {f"user {number}": number for number in range(100)}


def _as_channels(sessions: Sessions) -> Iterator[Message]:
    transcript, keys = sessions.transcript, list(_KEYS)
    arrays = sessions.lines.tolist(), sessions.speakers.tolist(), sessions.labels.tolist()
    for session, columns in enumerate(zip(*arrays, strict=True)):
        for id, (line, speaker, known) in enumerate(zip(*columns, strict=True)):
            yield Message(
                transcript.names[line],
                transcript.texts[line],
                id=str(id),
                channel=str(session),
                speaker_id=keys[speaker],
                mentions=() if known == NOBODY else (keys[known],),
            )
