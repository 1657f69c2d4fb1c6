"""The limits on one message, which every reader applies."""

MAX_RECORD = 1_000_000
"""The most characters in one message's line, row or object."""
MAX_NESTING = 64
TOO_LONG = (
    f"expected a message of at most {MAX_RECORD:,} characters, found a longer one. "
    "Shorten or remove it."
)
TOO_DEEP = f"expected at most {MAX_NESTING} levels of nesting, found more. Flatten or remove it."
