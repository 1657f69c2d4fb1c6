"""From a bot library's own events to verdicts. Each module imports only its own library."""

from towhom.integrations.hub import Verdict

__all__ = ["Verdict"]
