"""Whether a thread looks finished."""

from typing import NamedTuple

from towhom.core.horizon import Horizon

# Chosen on dev data: see benchmarks/chunks.py.
LONG_IN_SECONDS = 24 * 3600
LONG_IN_MESSAGES = 128


class Silence(NamedTuple):
    """How far a channel has gone on since a thread's last message."""

    messages: int
    seconds: float
    """0 without times."""

    @property
    def looks_final(self) -> bool:
        if self.messages < Horizon().later:  # its last message may yet move to another thread
            return False
        return self.seconds >= LONG_IN_SECONDS or self.messages >= LONG_IN_MESSAGES
