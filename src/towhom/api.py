"""`analyze`: from a path or plain dicts to typed results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from typing import TypedDict, Unpack

from towhom.analysis import Analysis, as_given
from towhom.analyzer import analyze_messages
from towhom.conversation import AnalyzedMessage
from towhom.errors import TowhomError
from towhom.intents.interpreting import with_intents
from towhom.intents.model import IntentModel, as_intent_model
from towhom.loading import load_models
from towhom.parallel.job import Job, checked_top
from towhom.parallel.pool import checked_jobs
from towhom.parallel.stream import analyze_in_parallel
from towhom.readers import ChatSource, read
from towhom.readers.reading import DateOrder, Reading
from towhom.readers.selection import Moment, select


class Options(TypedDict, total=False):
    """The keywords of `analyze`, which the calls that build on it take too."""

    model: str | os.PathLike[str]
    intents: str | os.PathLike[str] | IntentModel | None
    top: int
    jobs: int
    format: str | None
    columns: Mapping[str, str] | None
    date_order: DateOrder | None
    encoding: str | None
    skip_bad: bool
    channels: str | Sequence[str] | None
    since: Moment | None
    until: Moment | None
    timezone: str | tzinfo | None


def analyze(
    source: ChatSource,
    *,
    model: str | os.PathLike[str] = "default",
    intents: str | os.PathLike[str] | IntentModel | None = None,
    top: int = 0,
    jobs: int = 1,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    channels: str | Sequence[str] | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    timezone: str | tzinfo | None = None,
) -> Analysis:
    """Says of each message what it answers, whom it is for and which thread it is in.

    Args:
        source: A file, archive or folder, or a list of them; a pandas or Polars frame; or dicts
            with at least `speaker` and `text`.
        model: `default`, `accurate`, `w2w`, or a folder that `towhom train` wrote.
        intents: An intent model or its folder, to add each message's intent and slots.
        top: How many ranked `reply_candidates` to give for each message.
        jobs: How many processes share the work. A script that asks for several needs
            `if __name__ == "__main__":`, since each of them imports it.
        format: Such as `csv`, `slack` or `whatsapp`. By default it is told from the content.
        columns: The input's name for any of towhom's fields, as in `{"speaker": "Who"}`.
        date_order: `dmy`, `mdy` or `ymd`, for dates such as 01/02/24 that the file leaves open.
        encoding: The files' encoding. By default it is told from the content.
        skip_bad: Pass over bad messages, counting them in the result's `skipped`.
        channels: The only channels to read, by name.
        since: The first day or moment to read.
        until: The last.
        timezone: The zone of times that state none, as in `Europe/Berlin`.

    Raises:
        ChatFormatError: The chat cannot be read. The message names the place and the fix.
        ModelError: The model is missing, damaged or too new.
    """
    reading = Reading(format, columns or {}, date_order, encoding, skip_bad)
    reading.selection = select(channels, since, until, timezone)
    rows = list(analyze_with(source, reading, model, top, intents, jobs))
    return Analysis(rows, reading.skipped, reading.provenance)


def iter_analyze(
    source: ChatSource,
    *,
    model: str | os.PathLike[str] = "default",
    intents: str | os.PathLike[str] | IntentModel | None = None,
    top: int = 0,
    jobs: int = 1,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    channels: str | Sequence[str] | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    timezone: str | tzinfo | None = None,
) -> Iterator[AnalyzedMessage]:
    """The rows of `analyze` as they become final, for chats too large to hold in memory."""
    reading = Reading(format, columns or {}, date_order, encoding, skip_bad)
    reading.selection = select(channels, since, until, timezone)
    reading.lazy = True
    return as_given(analyze_with(source, reading, model, top, intents, jobs), reading.provenance)


def rows_of(
    source: ChatSource | Analysis, private: bool, **options: Unpack[Options]
) -> tuple[Iterator[AnalyzedMessage], Reading]:
    """Return the rows of a chat that may have been analysed already, and how it is being read."""
    if not isinstance(source, Analysis):
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        reading = _reading(options)
        reading.private = private
        model, top = options.get("model", "default"), options.get("top", 0)
        intents, jobs = options.get("intents"), options.get("jobs", 1)
        return analyze_with(source, reading, model, top, intents, jobs), reading
    if options:
        raise TowhomError(
            f"Expected no `{min(options)}` with a chat that is analysed already. "
            "Give it to `towhom.analyze` instead."
        )
    hidden = () if private else source.provenance.private_channels
    rows = (row for row in source.conversation if row.channel not in hidden)
    return rows, Reading(provenance=source.provenance)


def _reading(options: Options) -> Reading:
    since, until, zone = options.get("since"), options.get("until"), options.get("timezone")
    return Reading(
        options.get("format"),
        options.get("columns") or {},
        options.get("date_order"),
        options.get("encoding"),
        options.get("skip_bad", False),
        selection=select(options.get("channels"), since, until, zone),
    )


def analyze_with(
    source: ChatSource,
    reading: Reading,
    model: str | os.PathLike[str],
    top: int,
    intents: str | os.PathLike[str] | IntentModel | None = None,
    jobs: int = 1,
) -> Iterator[AnalyzedMessage]:
    if checked_jobs(jobs) > 1:
        job = Job.of(model, top)
        rows = analyze_in_parallel(read(source, reading), job, jobs, reading.reject_repeat)
    else:
        top, loaded = checked_top(top), load_models(model)
        messages = read(source, reading)
        rows = analyze_messages(messages, loaded, top=top, on_repeat=reading.reject_repeat)
    return rows if intents is None else with_intents(rows, as_intent_model(intents))
