"""Tell when a message continues its speaker's call, which the bot has not answered yet."""

from collections import deque

from towhom.core.messages import Person, RoomMessage, person_of, zoned
from towhom.names.me import Me

_REACH = 12  # spoken messages
_PAUSE = 60  # seconds


class Calls:
    def __init__(self, me: Me) -> None:
        self._me = me
        self._latest = deque[tuple[RoomMessage, bool]](maxlen=_REACH)

    def remember(self, row: RoomMessage, is_mine: bool) -> None:
        self._latest.appendleft((row, is_mine))

    def continued_by(self, row: RoomMessage) -> str | None:
        """Return the id of the first message of the call that this judged row continues."""
        speaker = person_of(row).key
        for earlier, is_mine in self._latest:
            if row.thread_root != earlier.id and _topic(row) != _topic(earlier):
                continue
            if is_mine and _may_answer(earlier, speaker):
                return None
            if person_of(earlier).key == speaker:
                call = earlier.continues or (earlier.id if earlier.for_me == "yes" else None)
                goes_on = call and not _is_after_pause(row, earlier) and not self._turns_away(row)
                return call if goes_on else None
        return None

    def _turns_away(self, row: RoomMessage) -> bool:
        """Return whether a message is plainly not for me. A guess is too little to end a call."""
        if row.for_me != "no":
            return False
        if row.bot or row.reply_to_missing or row.for_me_reason == "addresses someone else":
            return True
        people = map(Person, row.addressee_ids, row.addressees)
        return row.addressee_source != "model" and not any(person in self._me for person in people)


def _topic(row: RoomMessage) -> str | None:
    """Return the platform's thread. Its root stands in the channel."""
    return None if row.thread_root == row.id else row.thread_root


def _may_answer(mine: RoomMessage, speaker: str) -> bool:
    is_stated = mine.addressee_source != "model" and mine.addressee_ids
    return not is_stated or speaker in mine.addressee_ids


def _is_after_pause(row: RoomMessage, earlier: RoomMessage) -> bool:
    if row.time is None or earlier.time is None:
        return False
    return (zoned(row.time) - zoned(earlier.time)).total_seconds() > _PAUSE
