"""One channel's analysis, a few messages at a time: link, address, thread."""

from collections import deque
from collections.abc import Mapping
from itertools import islice, repeat
from typing import Any, Generic

import msgspec

from towhom.addressees.chains import Chains
from towhom.addressees.windows import Windows
from towhom.core.horizon import Horizon
from towhom.core.messages import (
    ROOM,
    AddresseeSource,
    AnalyzedMessage,
    Message,
    Person,
    Ranking,
    ReplyCandidate,
    ReplySource,
)
from towhom.names.calls import mentions_room
from towhom.names.me import Me
from towhom.names.reader import NameReader, SpokenMessage
from towhom.pipeline.history import History, Row, Topic
from towhom.pipeline.models import Models
from towhom.replies.linker import Linker
from towhom.replies.model import ReplyModel

_UNSEEN_PARENT = 0.5  # about half of all native replies answer the message just before them
_UNKNOWN_AUTHOR = 0.5  # a reply to a missing message goes to the room, shown as doubtful


class FinalRow(msgspec.Struct, gc=False):
    """A final row, with the ticket that its message came with, and what its addressees rest on."""

    ticket: int
    row: AnalyzedMessage
    turn: SpokenMessage | None = None
    """None for an event."""
    shares: Mapping[Person, float] = {}
    """How likely each addressee is. Empty where names or the platform settle it."""


class _Waiting(msgspec.Struct, Generic[Row]):
    """A spoken message whose row is not final yet, with what is stated about it."""

    ticket: int
    row: Row
    parent: Row | None
    topic: Topic[Row] | None
    is_root: bool
    """It is the first message of a platform's thread."""
    first_reply: Row | None
    """If its stated parent is missing, the first message that replied to the same one."""


class _Reply(msgspec.Struct, Generic[Row]):
    parent: Row | None
    probability: float
    source: ReplySource
    missing: str | None = None


class _Audience(msgspec.Struct, gc=False):
    people: list[Person]
    probability: float
    source: AddresseeSource


_STARTS: _Reply[Any] = _Reply(None, 1.0, "model")
_NOBODY = _Audience([], 1.0, "model")


class Channel(Generic[Row]):
    """Takes messages with `add`, and gives their rows with `settle` once they are final.

    With a horizon of no later messages, each row is final at once. `me` is known by
    name before they speak.
    """

    def __init__(self, history: History[Row], horizon: Horizon, me: Me | None = None) -> None:
        self._history, self._ahead = history, horizon.ahead
        self._listener, self._windows = NameReader(self._ahead, me), Windows()
        self._chains = Chains(horizon.reach)
        self._waiting: deque[_Waiting[Row]] = deque()
        self._events: list[tuple[int, Message]] = []  # with their tickets
        self._linker = Linker(horizon)
        self._settled: deque[Row] = deque(maxlen=horizon.reach)  # the rows of the lines in reach

    @property
    def backlog(self) -> int:
        """How many rows `settle` would give now."""
        return max(0, len(self._waiting) - 2 * self._ahead) + len(self._events)

    def add(self, message: Message, ticket: int) -> bool:
        """False, and nothing is added, if the channel has had this id."""
        history, speaker, spoken = self._history, message.person, message.kind == "message"
        parent = None if message.reply_to is None else history.find(message.reply_to)
        row = history.add(message.id, speaker, spoken)
        if row is None:
            return False
        if not spoken:
            self._events.append((ticket, message))
            return True
        topic = (
            None if message.thread_root is None else history.join_topic(message.thread_root, row)
        )
        if topic is not None and topic.first == topic.latest != row:
            self._mark_root(topic.first)
        is_root = topic is not None and topic.first == row
        first_reply = None
        if parent is None and message.reply_to is not None:
            first_reply = history.first_reply(message.reply_to, row)
        self._waiting.append(_Waiting(ticket, row, parent, topic, is_root, first_reply))
        answered = None if parent is None else history.speaker(parent)
        known = self._known(message.mentions) if message.mentions else ()
        self._listener.hear(message, speaker, answered, known)
        return True

    def meet(self, speaker: Person) -> None:
        """Stands for a spoken message so old that only its speaker's name still matters."""
        self._listener.meet(speaker)
        self._windows.meet(speaker)

    def settle(self, models: Models, top: int = 0, *, last: bool = False) -> list[FinalRow]:
        """The rows that no later message can change or, after the `last` message, all of them."""
        results = [
            FinalRow(ticket, self._result(event, event.id, _STARTS, _NOBODY, top))
            for ticket, event in self._events
        ]
        self._events.clear()
        self._listener.read(last)
        turns = self._listener.turns
        network = models.addressees
        ahead = self._ahead if network is None else max(self._ahead, network.card.length - 1)
        count = len(turns) if last else len(turns) - ahead
        if count > 0:
            may_start = [waiting.topic is None for waiting in islice(self._waiting, count)]
            rankings = self._linker.rank(models.replies, turns, may_start, top)
            named = repeat(None) if network is None else self._windows.guess(network, turns, count)
            for turn, ranking, guess in zip(turns, rankings, named, strict=False):
                waiting = self._waiting.popleft()
                results.append(self._decide(waiting, turn, ranking, guess, models.replies, top))
            del turns[:count]
        return results

    def _known(self, mentions: tuple[str, ...]) -> list[Person | None]:
        return [self._history.person(mention.removeprefix("@")) for mention in mentions]

    def _mark_root(self, row: Row) -> None:
        """A root is often known only from its first answer. Within the horizon, that is in time."""
        for back in range(1, min(len(self._waiting), 2 * self._ahead) + 1):
            if (waiting := self._waiting[-back]).row == row and waiting.topic is None:
                waiting.is_root = True

    def _decide(
        self,
        waiting: _Waiting[Row],
        turn: SpokenMessage,
        ranking: Ranking,
        guess: tuple[Person, float] | None,
        model: ReplyModel,
        top: int,
    ) -> FinalRow:
        """`guess` is an addressee model's, which takes the place of the reply chains'."""
        reply = self._stated_reply(waiting, turn.message, ranking)
        audience = self._stated_audience(turn, reply, model)
        shares: dict[Person, float] = {}
        if audience is None or (guess and audience.source == "model"):
            shares = dict([guess]) if guess else self._chains.follow(turn.speaker, ranking)
            addressee = max(shares, key=shares.__getitem__)
            audience = _Audience([addressee] if addressee.key else [], shares[addressee], "model")
        else:
            addressee = audience.people[0] if audience.people else ROOM
            self._chains.state(turn.speaker, addressee)
        guessed = reply is None
        if reply is None:
            back = ranking.distances[0]
            parent = self._settled[-back] if back else None
            reply = _Reply(parent, ranking.probabilities[0], "model")

        history, parent, thread = self._history, reply.parent, waiting.row
        if waiting.topic is not None:
            thread = waiting.topic.first
        elif parent is not None and not waiting.is_root:
            thread = history.thread(parent)
        elif waiting.first_reply not in (None, waiting.row) and not waiting.is_root:
            thread = history.thread(waiting.first_reply)
        history.settle(waiting.row, thread, addressee, audience.probability)
        row = self._result(turn.message, history.id_of(thread), reply, audience, top)
        if top and guessed:
            row.reply_candidates = self._candidates(ranking, top)
        self._settled.append(waiting.row)
        return FinalRow(waiting.ticket, row, turn, shares)

    @staticmethod
    def _stated_reply(
        waiting: _Waiting[Row], message: Message, ranking: Ranking
    ) -> _Reply[Row] | None:
        """The parent, where what the platform or the user states leaves the network no say."""
        if message.corrected or message.reply_to is not None:
            missing = message.reply_to if waiting.parent is None else None
            source: ReplySource = "user" if message.corrected else "native"
            return _Reply(waiting.parent, 1.0, source, missing)
        if waiting.is_root:
            return _STARTS
        if waiting.topic is not None and not ranking.distances:  # all its thread is out of reach
            first, latest = waiting.topic
            if latest == waiting.row:
                return _STARTS
            return _Reply(latest, 1.0 if latest == first else _UNSEEN_PARENT, "model")
        return None

    def _stated_audience(
        self, turn: SpokenMessage, reply: _Reply[Row] | None, model: ReplyModel
    ) -> _Audience | None:
        """Native mentions, a native parent's author, then names; or what a fixed parent implies."""
        me, naming = turn.speaker.key, turn.naming
        if not (reply or naming.called or naming.room or turn.message.mentions):
            return None
        if turn.mentioned or turn.answered:
            stated = filter(None, (*turn.mentioned, turn.answered))
            if native := [person for person in stated if person.key not in (me, "")]:
                return _Audience(_each_once(native + naming.called), 1.0, "native")
        if naming.called and not naming.room:
            return _Audience(_each_once(naming.called), model.card.mention_probability, "mention")
        if len(turn.mentioned) < len(turn.message.mentions) and mentions_room(turn.message):
            return _Audience([], 1.0, "native")
        if naming.room:
            return _Audience([], 1.0, "mention")
        if reply is None:
            return None
        if reply.missing is not None:
            return _Audience([], _UNKNOWN_AUTHOR, "model")
        parent, probability = reply.parent, reply.probability
        addressee = ROOM if parent is None else self._history.speaker(parent)
        if parent is not None and addressee.key == me:
            addressee, inherited = self._history.addressee(parent) or (ROOM, 1.0)
            probability *= inherited
        return _Audience([addressee] if addressee.key else [], probability, "model")

    def _candidates(self, ranking: Ranking, top: int) -> list[ReplyCandidate]:
        ids = [
            self._history.id_of(self._settled[-d]) if d else None for d in ranking.distances[:top]
        ]
        return list(map(ReplyCandidate, ids, map(_rounded, ranking.probabilities)))

    def _result(
        self, message: Message, thread: str, reply: _Reply[Row], audience: _Audience, top: int
    ) -> AnalyzedMessage:
        reply_to = None if reply.parent is None else self._history.id_of(reply.parent)
        probability, names, keys = _rounded(reply.probability), [], []
        for person in audience.people:
            names.append(person.name)
            keys.append(person.key)
        return (
            AnalyzedMessage(  # with over fifteen keywords, Python would build a dict for the call
                message.id,
                message.channel,
                message.time,
                message.speaker,
                message.speaker_id,
                message.text,
                message.kind,
                message.bot,
                list(message.mentions),
                message.thread_root,
                reply_to=reply_to,
                reply_to_missing=reply.missing,
                reply_probability=probability,
                reply_source=reply.source,
                addressees=names,
                addressee_ids=keys,
                addressee_probability=_rounded(audience.probability),
                addressee_source=audience.source,
                thread=thread,
                reply_candidates=[ReplyCandidate(reply_to, probability)] if top else None,
                extra=message.extra,
            )
        )


def _rounded(probability: float) -> float:
    """To four places. `round` goes by way of decimal digits, which takes several times as long."""
    return (probability * 1e4 + 0.5) // 1 / 1e4


def _each_once(people: list[Person]) -> list[Person]:
    return people if len(people) == 1 else list({person.key: person for person in people}.values())
