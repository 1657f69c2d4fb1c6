"""`analyze`: from a path or plain dicts to typed results."""

import os
from collections.abc import Iterator, Mapping

from towhom.analyzer import analyze_messages
from towhom.conversation import Analysis, AnalyzedMessage
from towhom.errors import TowhomError
from towhom.loading import load_models
from towhom.readers import ChatSource, read
from towhom.readers.reading import DateOrder, Reading


def analyze(
    source: ChatSource,
    *,
    model: str | os.PathLike[str] = "default",
    top: int = 0,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
) -> Analysis:
    """Says of each message what it answers, whom it is for and which thread it is in.

    Args:
        source: A file or folder, a list of them, or dicts with at least `speaker` and `text`.
        model: `default`, `w2w`, or a folder that `towhom train` wrote.
        top: How many ranked `reply_candidates` to give for each message.
        format: `jsonl`, `json`, `csv`, `tsv` or `irc`. By default it is told from the content.
        columns: The input's name for any of towhom's fields, as in `{"speaker": "Who"}`.
        date_order: `dmy` or `mdy`, for dates such as 01/02/2024 where the file does not show it.
        encoding: The files' encoding, if it is not a Unicode one.
        skip_bad: Pass over bad messages, counting them in the result's `skipped`.

    Raises:
        ChatFormatError: The chat cannot be read. The message names the place and the fix.
        ModelError: The model is missing, damaged or too new.
    """
    reading = Reading(format, columns or {}, date_order, encoding, skip_bad)
    rows = list(analyze_with(source, reading, model, top))
    return Analysis(rows, reading.skipped)


def iter_analyze(
    source: ChatSource,
    *,
    model: str | os.PathLike[str] = "default",
    top: int = 0,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
) -> Iterator[AnalyzedMessage]:
    """The rows of `analyze` as they become final, for chats too large to hold in memory."""
    reading = Reading(format, columns or {}, date_order, encoding, skip_bad)
    return analyze_with(source, reading, model, top)


def analyze_with(
    source: ChatSource, reading: Reading, model: str | os.PathLike[str], top: int
) -> Iterator[AnalyzedMessage]:
    if top < 0:
        raise TowhomError(f"Expected `top` to be 0 or more, found {top}. Leave it out for none.")
    loaded = load_models(model)
    return analyze_messages(read(source, reading), loaded, top=top, on_repeat=reading.reject_repeat)
