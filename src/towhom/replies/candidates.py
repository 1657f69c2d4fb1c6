"""Choose the possible parents of a line, and count who has been talking with whom around it.

"I" and "me" are the speaker of the line to be linked, and "they" the speaker of a candidate.
"""

import math

from towhom.core.horizon import MAX_REACH
from towhom.replies.lines import Line, Speaker
from towhom.replies.window import Window

NEAR = 20  # the lines from which the room's pace and habits are judged
_ALIKE = 0.3  # of shared words, weighed both ways
_FADE = [math.exp(-distance / 24) for distance in range(MAX_REACH + 1)]
_TIES = MAX_REACH + 1  # a rank's lowest digits hold the distance, so that the nearer line wins


class Candidates:
    """The candidates for the line that a window links next.

    What is counted for a line or a speaker is left on them, until the window's next line.
    """

    def __init__(self, window: Window) -> None:
        self.window = window
        self.now = self.window.now
        self.oldest = max(0, self.now - self.window.reach)
        self.own = self.window.lines[self.now]
        self.mine: list[Line] = []  # nearest first, as are the other lists of lines
        self.calling_me: list[Line] = []
        sharing = self._share_words()
        self.lines = self._choose()
        self._tally_words(sharing)
        self._tally_mine()
        self._tally_near()
        self._tally_sequel()

    def partner_of(self, speaker: Speaker) -> Speaker | None:
        """Return whom someone called last, if that call is in reach."""
        if speaker.latest_call < self.oldest:
            return None
        line = self.window.lines[speaker.latest_call]
        return line.calls

    def _share_words(self) -> list[Line]:
        """Weigh the stems that earlier lines share with mine, and return those lines.

        They are weighed by rarity in the training data; by rarity in the window, which serves any
        language; and by both.
        """
        own, now, lines, sharing = self.own, self.now, self.window.lines, []
        for n in range(len(own.stems)):
            positions = self.window.uses.get(own.stems[n])
            if positions is None:
                continue
            count, weight = len(positions), own.weights[n]
            while count and positions[count - 1] < self.oldest:
                count -= 1
            for use in range(count):
                line, share = lines[positions[use]], 1 / count
                if line.shares_with != now:
                    line.shares_with = now
                    line.by_model = line.by_window = line.by_both = 0.0
                    sharing.append(line)
                line.by_model += weight
                line.by_window += share
                line.by_both += weight * share
        return sharing

    def _choose(self) -> list[Line]:
        """Choose the nearest lines. One that has to do with me counts as nearer than it is."""
        own, now, ties, most = self.own, self.now, _TIES, self.window.candidates
        me, topic = own.speaker, own.topic
        for them in (me, own.calls, own.also_calls, own.hints):
            if them is not None:
                them.matters_to = now
        rivals, ranks = [], []
        farthest = self.window.reach + 1  # a line that does not count as nearer than this has lost
        far = -1  # from here back, only a line that has to do with me can do so
        people, silence = 0, own.pause if own.pause > 0.0 else 0.0
        for line in reversed(self.window.lines[self.oldest : now]):
            them, position = line.speaker, line.position
            if them.latest == position:
                people += 1
            if line.calls is me or line.also_calls is me:
                self.calling_me.append(line)
                pull = 7
            elif them.matters_to == now:
                pull = 7
            elif position > far or line.shares_with == now:
                pull = 1
            else:
                if line.pause > silence:
                    silence = line.pause
                continue
            if line.shares_with == now and line.by_both > _ALIKE:
                pull += 2
            if them.latest == position:
                pull += 1
            distance = now - position
            if distance < farthest * pull and (line.topic == topic or line.id == topic):
                line.rank = 64 * distance // pull * ties + distance
                line.mine_since, line.people_since, line.silence = len(self.mine), people, silence
                rivals.append(line)
                ranks.append(line.rank)
                if len(rivals) == most:
                    farthest, far = distance, now - 2 * distance
            if them is me:
                self.mine.append(line)
            if line.pause > silence:
                silence = line.pause
        if len(rivals) <= most:
            return rivals
        ranks.sort()
        worst = ranks[most - 1]
        return [line for line in rivals if line.rank <= worst]

    def _tally_words(self, sharing: list[Line]) -> None:
        """Clear the tallies of the candidates' speakers, and count the words that we share."""
        for line in self.lines:
            if line.speaker.tallied_for != self.now:
                line.speaker.clear_tallies(self.now)
        for line in sharing:
            line.speaker.shared_words += line.by_both

    def _tally_mine(self) -> None:
        """Count our calls to each other, and our lines that came straight after each other's."""
        now, lines = self.now, self.window.lines
        for line in self.calling_me:
            line.speaker.called_me += 1
        for line in self.mine:
            position = line.position
            if line.calls is not None:
                line.calls.called_by_me += 1
            if position > self.oldest:
                other, fade = lines[position - 1], _FADE[now - position]
                other.speaker.followed_by_me += fade
            if position < now - 1:
                other, fade = lines[position + 1], _FADE[now - position - 1]
                other.speaker.followed_me += fade

    def _tally_near(self) -> None:
        """Count the latest lines, their speakers, their calls and their pauses."""
        now, me, near = self.now, self.own.speaker, NEAR
        people = calls = timed = 0
        pauses, pause = 0.0, self.own.pause
        for line in reversed(self.window.lines[max(now - 2 * near, self.oldest) : now]):
            them = line.speaker
            distance = now - line.position
            if distance <= near:
                them.recent_lines += 1
                if them.latest == line.position:
                    people += 1
                if pause >= 0.0:  # the pause after this line, unless a time is missing
                    timed += 1
                    pauses += pause
                pause = line.pause
            if line.calls is not None:
                calls += 1
                if them is not me:
                    fade = _FADE[distance]
                    line.calls.called_by_others += fade
        self.near_people, self.near_calls = people, calls
        self.is_timed, self.pace = timed > 0, pauses / max(timed, 1)

    def _tally_sequel(self) -> None:
        """Note what the next few lines give away."""
        me = self.own.speaker
        self.sequel = self.window.lines[self.now + 1 : self.now + 1 + self.window.ahead]
        self.next_speaker: Speaker | None = None
        self.next_other: Speaker | None = None
        self.my_next_call: Speaker | None = None
        self.to_my_next = self.to_next_calling_me = 0
        for distance in range(len(self.sequel), 0, -1):  # backwards, so that the nearest stays
            line = self.sequel[distance - 1]
            them = self.next_speaker = line.speaker
            them.speaks_next += 1 / distance
            if them is me:
                self.to_my_next = distance
            else:
                self.next_other = them
            if line.calls is me:
                them.calls_me_next, self.to_next_calling_me = True, distance
            elif line.calls is not None:
                them.calls_another_next = True
            if them is me and line.calls is not None:
                self.my_next_call = line.calls
