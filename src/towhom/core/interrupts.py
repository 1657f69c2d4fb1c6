"""Let Ctrl-C end the command without a traceback while it is still loading.

The package imports this first, since Python loads all of it before the command's own code runs.
"""

import os
import signal
import sys

_is_abrupt = False


def end_at_once() -> None:
    """Make Ctrl-C end the process, unless it is ignored. Nothing may need cleaning up."""
    global _is_abrupt
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        _is_abrupt = True


def raise_as_usual() -> None:
    """Make Ctrl-C raise KeyboardInterrupt again."""
    global _is_abrupt
    if _is_abrupt:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _is_abrupt = False


def _is_the_command() -> bool:
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # Python is still looking for the module, which is named before the rest
        program = sys.orig_argv[-len(sys.argv)].removeprefix("-m")
    return os.path.basename(program) in ("towhom", "towhom.exe")


if _is_the_command():
    end_at_once()
