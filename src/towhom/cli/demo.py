"""`towhom demo`"""

from pathlib import Path

from rich.text import Text

from towhom.api import analyze
from towhom.cli.terminal import closable_output, plural, say
from towhom.writers import terminal

CHAT = Path(__file__).with_name("demo_chat.jsonl")


def demo() -> None:
    """Analyse a short bundled chat, and show its threads."""
    analysis, console = analyze(CHAT), terminal.Output()
    with closable_output():
        console.print("The chat, as it was typed:\n", style="bold")
        for row in analysis:
            line = Text.assemble((f"{row.id:>4} ", "dim"), (f"{row.speaker}: ", "bold"), row.text)
            console.print(line, soft_wrap=True)
        console.print(f"\nIts {plural(len(analysis.threads), 'thread')}:\n", style="bold")
        terminal.show(analysis, console)
    say("↩ marks an answer to a line further up, and ? a doubtful guess.", style="dim")
    say("Now try a chat of your own: towhom analyze PATH", style="dim")
