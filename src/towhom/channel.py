"""One channel's analysis, a few messages at a time: link, address, thread."""

from collections import deque
from itertools import repeat

import msgspec
import numpy as np

from towhom.addressees.chains import CHAIN_REACH, ROOM, Chains
from towhom.addressees.windows import Windows
from towhom.conversation import (
    AddresseeSource,
    AnalyzedMessage,
    Message,
    Person,
    ReplyCandidate,
    ReplySource,
)
from towhom.ledger import Ledger, Topic
from towhom.loading import Models
from towhom.replies.features import describe
from towhom.replies.lines import AHEAD, LINE, NAME_REACH, Listener, Turn, make_lines
from towhom.replies.model import Horizon, Ranking, ReplyModel
from towhom.replies.vocabulary import Array
from towhom.replies.window import REACH

# An addressee rests on the links of a chain, a link on the lines in reach, and a line on the names
# known to it. Looking ahead, a link rests on later lines, and they on the names of later speakers.
HORIZON = Horizon(earlier=CHAIN_REACH + REACH + NAME_REACH, later=2 * AHEAD)
_UNSEEN_PARENT = 0.5  # about half of all native replies answer the message just before them


class _Waiting(msgspec.Struct):
    """A spoken message whose row is not final yet, with what is stated about it."""

    ticket: int
    row: int
    parent: int | None
    topic: Topic | None
    is_root: bool
    """It is the first message of a platform's thread."""


class _Reply(msgspec.Struct):
    options: list[tuple[int | None, float]]
    """Parents as rows of the ledger, with their probabilities. The first is the answer."""
    source: ReplySource


class _Audience(msgspec.Struct):
    people: list[Person]
    probability: float
    source: AddresseeSource


_STARTS = _Reply([(None, 1.0)], "model")
_NOBODY = _Audience([], 1.0, "model")


class Channel:
    """Takes messages with `add`, and gives their rows with `settle` once they are final.

    Each message comes with a ticket, which is handed back with its row.
    """

    def __init__(self) -> None:
        self._ledger, self._listener, self._chains = Ledger(), Listener(AHEAD), Chains()
        self._windows = Windows()
        self._waiting: deque[_Waiting] = deque()
        self._events: list[tuple[int, Message, int]] = []  # with their tickets and rows
        # The last REACH settled lines, then those of the waiting messages whose names are read.
        self._lines = np.zeros(0, LINE)
        self._vectors: Array | None = None
        self._settled: deque[int] = deque(maxlen=REACH)  # their rows

    @property
    def backlog(self) -> int:
        """How many rows `settle` would give now."""
        return max(0, len(self._waiting) - HORIZON.later) + len(self._events)

    def add(self, message: Message, ticket: int) -> bool:
        """False, and nothing is added, if the channel has had this id."""
        ledger, speaker, spoken = self._ledger, message.person, message.kind == "message"
        parent = None if message.reply_to is None else ledger.ids.find(message.reply_to)
        row = ledger.add(message.id, speaker, spoken)
        if row is None:
            return False
        if not spoken:
            self._events.append((ticket, message, row))
            return True
        topic = None if message.thread_root is None else ledger.join_topic(message.thread_root, row)
        if topic is not None and topic.first == topic.latest != row:
            self._mark_root(topic.first)
        is_root = topic is not None and topic.first == row
        self._waiting.append(_Waiting(ticket, row, parent, topic, is_root))
        answered = None if parent is None else ledger.speaker(parent)
        known = [ledger.person(mention.removeprefix("@")) for mention in message.mentions]
        self._listener.hear(message, speaker, answered, known)
        return True

    def settle(self, models: Models, top: int, *, last: bool) -> list[tuple[int, AnalyzedMessage]]:
        """The rows that no later message can change or, after the `last` message, all of them."""
        results = [
            (ticket, self._result(event, row, _STARTS, _NOBODY, top))
            for ticket, event, row in self._events
        ]
        self._events.clear()
        if last:
            self._listener.finish()
        turns = self._listener.turns
        network = models.addressees
        ahead = AHEAD if network is None else max(AHEAD, network.card.length - 1)
        count = len(turns) if last else len(turns) - ahead
        if count > 0:
            rankings = self._rank(models.replies, count, top)
            named = repeat(None) if network is None else self._windows.guess(network, turns, count)
            for turn, ranking, guess in zip(turns, rankings, named, strict=False):
                waiting = self._waiting.popleft()
                row = self._decide(waiting, turn, ranking, guess, models.replies, top)
                results.append((waiting.ticket, row))
            del turns[:count]
        return results

    def _mark_root(self, row: int) -> None:
        """A root is often known only from its first answer. Within the horizon, that is in time."""
        for back in range(1, min(len(self._waiting), HORIZON.later) + 1):
            if (waiting := self._waiting[-back]).row == row and waiting.topic is None:
                waiting.is_root = True

    def _rank(self, model: ReplyModel, count: int, top: int) -> list[Ranking]:
        start = len(self._settled)
        lines, vectors = self._lines, self._vectors
        fresh = make_lines(self._listener.turns[len(lines) - start :], model.vocabulary)
        if len(fresh):
            lines, encoded = np.concatenate([lines, fresh]), model.encode(fresh)
            vectors = encoded if vectors is None else np.concatenate([vectors, encoded])
        assert vectors is not None
        features = describe(lines, start, start + count, AHEAD)
        may_start = np.array([w.topic is None for w in self._waiting][:count])
        kept = slice(max(0, start + count - REACH), None)
        self._lines, self._vectors = lines[kept].copy(), vectors[kept].copy()
        return model.rank(vectors, start, features, may_start, top)

    def _decide(
        self,
        waiting: _Waiting,
        turn: Turn,
        ranking: Ranking,
        guess: tuple[Person, float] | None,
        model: ReplyModel,
        top: int,
    ) -> AnalyzedMessage:
        """`guess` is an addressee model's, which takes the place of the reply chains'."""
        reply = self._stated_reply(waiting, turn.message, ranking)
        audience = self._stated_audience(turn, reply, model)
        if audience is None or (guess and audience.source == "model"):
            addressee, probability = guess or self._chains.follow(turn.speaker, ranking)
            audience = _Audience([addressee] if addressee.key else [], probability, "model")
        else:
            addressee = audience.people[0] if audience.people else ROOM
            self._chains.state(turn.speaker, addressee)
        if reply is None:
            rows = [self._settled[-d] if d else None for d in ranking.distances[: top or 1]]
            reply = _Reply(list(zip(rows, ranking.probabilities, strict=False)), "model")

        ledger, parent = self._ledger, reply.options[0][0]
        if waiting.topic is not None:
            ledger.threads[waiting.row] = waiting.topic.first
        elif parent is not None and not waiting.is_root:
            ledger.threads[waiting.row] = ledger.threads[parent]
        ledger.set_addressee(waiting.row, addressee, audience.probability)
        self._settled.append(waiting.row)
        return self._result(turn.message, waiting.row, reply, audience, top)

    @staticmethod
    def _stated_reply(waiting: _Waiting, message: Message, ranking: Ranking) -> _Reply | None:
        """The parent, where what the platform or the user states leaves the network no say."""
        if waiting.parent is not None:
            return _Reply([(waiting.parent, 1.0)], "user" if message.corrected else "native")
        if message.corrected and message.reply_to is None:
            return _Reply([(None, 1.0)], "user")
        if waiting.is_root:
            return _STARTS
        if waiting.topic is not None and not ranking.distances:  # all its thread is out of reach
            first, latest = waiting.topic
            return _Reply([(latest, 1.0 if latest == first else _UNSEEN_PARENT)], "model")
        return None

    def _stated_audience(
        self, turn: Turn, reply: _Reply | None, model: ReplyModel
    ) -> _Audience | None:
        """Native mentions, a native parent's author, then names; or what a fixed parent implies."""
        me, naming = turn.speaker.key, turn.naming
        if not (reply or naming.called or naming.room or turn.message.mentions):
            return None
        native = [p for p in (*turn.mentioned, turn.answered) if p and p.key not in (me, "")]
        if native:
            return _Audience(_each_once(native + naming.called), 1.0, "native")
        if naming.called and not naming.room:
            return _Audience(_each_once(naming.called), model.card.mention_probability, "mention")
        if len(turn.mentioned) < len(turn.message.mentions):  # the platform lists `@here`
            return _Audience([], 1.0, "native")
        if naming.room:
            return _Audience([], 1.0, "mention")
        if reply is None:
            return None
        parent, probability = reply.options[0]
        addressee = ROOM if parent is None else self._ledger.speaker(parent)
        if parent is not None and addressee.key == me:
            addressee, inherited = self._ledger.addressee(parent) or (ROOM, 1.0)
            probability *= inherited
        return _Audience([addressee] if addressee.key else [], probability, "model")

    def _result(
        self, message: Message, row: int, reply: _Reply, audience: _Audience, top: int
    ) -> AnalyzedMessage:
        ids = self._ledger.ids
        parent, probability = reply.options[0]
        candidates = None
        if top:
            candidates = [
                ReplyCandidate(None if option is None else ids[option], round(chance, 4))
                for option, chance in reply.options
            ]
        return AnalyzedMessage(
            id=message.id,
            channel=message.channel,
            time=message.time,
            speaker=message.speaker,
            speaker_id=message.speaker_id,
            text=message.text,
            kind=message.kind,
            bot=message.bot,
            mentions=list(message.mentions),
            thread_root=message.thread_root,
            reply_to=None if parent is None else ids[parent],
            reply_probability=round(probability, 4),
            reply_source=reply.source,
            addressees=[person.name for person in audience.people],
            addressee_ids=[person.key for person in audience.people],
            addressee_probability=round(audience.probability, 4),
            addressee_source=audience.source,
            thread=ids[self._ledger.threads[row]],
            reply_candidates=candidates,
            extra=message.extra,
        )


def _each_once(people: list[Person]) -> list[Person]:
    return people if len(people) == 1 else list({person.key: person for person in people}.values())
