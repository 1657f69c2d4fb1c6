"""A message as plain text for a language model: `Ana: hello`."""

GAP = "…"
"""Stands for what is left out."""
NEXT_LINE = "\n  "


def spoken(speaker: str, text: str) -> str:
    """A message's further lines are indented, so that nobody can write one for someone else."""
    return f"{' '.join(speaker.split())}: {NEXT_LINE.join(text.splitlines())}"
