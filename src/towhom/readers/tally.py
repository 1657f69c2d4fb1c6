"""Count what a read has recognised, read and passed over."""

from dataclasses import dataclass, field

from towhom.core.messages import Message


@dataclass
class Tally:
    formats: dict[str, None] = field(default_factory=dict)
    """The titles of the formats read, in order."""
    messages: int = 0
    events: int = 0
    speakers: set[str] = field(default_factory=set)
    channels: set[str | None] = field(default_factory=set)
    repeats: int = 0
    left_out: int = 0
    """Messages outside the chosen channels and dates."""
    private: int = 0
    """Messages in direct chats and private channels that were not asked for."""
    blanks: int = 0
    """An export's entries that are neither speech nor an event, such as deleted messages."""
    other_files: int = 0

    def count(self, message: Message) -> Message:
        self.channels.add(message.channel)
        if message.kind == "event":
            self.events += 1
        else:
            self.messages += 1
            self.speakers.add(message.speaker_id or message.speaker.casefold())
        return message


@dataclass
class Progress:
    bytes_read: int = 0
    bytes_total: int | None = None
    share_sorted: float | None = None

    @property
    def share(self) -> float | None:
        """Return the share of the work done, if known. After sorting it starts again from 0."""
        if self.share_sorted is not None:
            return self.share_sorted
        return self.bytes_read / self.bytes_total if self.bytes_total else None
