"""A message as plain text for a language model: `Ana: hello`."""

GAP = "…"
"""Stands for what is left out."""
NEXT_LINE = "\n  "


def as_line(speaker: str, text: str) -> str:
    """Format a message, indenting further lines so that none can pass for another's."""
    return f"{' '.join(speaker.split())}: {NEXT_LINE.join(text.splitlines())}"
