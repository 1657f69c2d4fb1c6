"""The public calls that analyse a chat: from a path, a frame or dicts to typed results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Any, TypedDict, Unpack

import msgspec

from towhom.addressees.windows import score_run
from towhom.core.analysis import Analysis, as_given
from towhom.core.errors import ModelError, TowhomError
from towhom.core.extras import require
from towhom.core.messages import AnalyzedMessage, Message
from towhom.intents.interpreting import with_intents
from towhom.intents.model import IntentModel, as_intent_model
from towhom.names.reader import read_names
from towhom.parallel.job import Job, checked_top
from towhom.parallel.pool import checked_jobs
from towhom.parallel.stream import analyze_in_parallel
from towhom.parallel.task_cache import Watch
from towhom.pipeline.models import load_models
from towhom.pipeline.stream import analyze_messages
from towhom.readers import ChatSource, PathLike, read
from towhom.readers.reading import DateOrder, Reading
from towhom.readers.records.selection import Moment, select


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
    as_channel: str | None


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
    as_channel: str | None = None,
) -> Analysis:
    """Find what each message answers, whom it is for and which thread it is in.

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
        as_channel: Merge all the input into one channel of this name.

    Raises:
        ChatFormatError: The chat cannot be read. The message names the place and the fix.
        ModelError: The model is missing, damaged or too new.
    """
    reading = _reading(
        format=format,
        columns=columns,
        date_order=date_order,
        encoding=encoding,
        skip_bad=skip_bad,
        channels=channels,
        since=since,
        until=until,
        timezone=timezone,
        as_channel=as_channel,
    )
    rows = list(analyze_with(source, reading, model, top, intents, jobs))
    return Analysis(rows, reading.skipped, reading.provenance)


def iter_analyze(source: ChatSource, **options: Unpack[Options]) -> Iterator[AnalyzedMessage]:
    """Yield the rows of `analyze` as they become final. It takes the same keywords.

    Use it for a chat that is too large to hold in memory.
    """
    reading = _reading(**options)
    reading.lazy = True
    return as_given(_analyze(source, reading, options), reading.provenance)


def rows_of(
    source: ChatSource | Analysis, private: bool, **options: Unpack[Options]
) -> tuple[Iterator[AnalyzedMessage], Reading]:
    """Return the rows of a chat that may have been analysed already, and how it is being read."""
    if not isinstance(source, Analysis):
        reading = _reading(**options)
        reading.private = private
        return _analyze(source, reading, options), reading
    if options:
        raise TowhomError(
            f"Expected no `{min(options)}` with a chat that is analysed already. "
            "Give it to `towhom.analyze` instead."
        )
    hidden = () if private else source.provenance.private_channels
    rows = (row for row in source.conversation if row.channel not in hidden)
    return rows, Reading(provenance=source.provenance)


def _reading(**options: Unpack[Options]) -> Reading:
    """Build the readers' settings from the keywords of `analyze`, and refuse any other."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    since, until, zone = options.get("since"), options.get("until"), options.get("timezone")
    return Reading(
        options.get("format"),
        options.get("columns") or {},
        options.get("date_order"),
        options.get("encoding"),
        options.get("skip_bad", False),
        selection=select(options.get("channels"), since, until, zone, options.get("as_channel")),
    )


def _analyze(source: ChatSource, reading: Reading, options: Options) -> Iterator[AnalyzedMessage]:
    model, top = options.get("model", "default"), options.get("top", 0)
    return analyze_with(source, reading, model, top, options.get("intents"), options.get("jobs", 1))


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


def analyze_folder(
    source: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    scheduler: str | None = None,
    jobs: int = 1,
    model: PathLike = "default",
    intents: PathLike | None = None,
    top: int = 0,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    skip_bad: bool = False,
    channels: str | Sequence[str] | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    timezone: str | tzinfo | None = None,
    as_channel: str | None = None,
) -> list[Path]:
    """Analyse Parquet files into a folder of them, and return its files in the input's order.

    The work goes to a Dask `scheduler`'s workers, or else to `jobs` processes here. If it is
    interrupted, the same call goes on from the parts that were finished. The other keywords are
    those of `analyze`, but `intents` must be a folder.
    """
    reading = _reading(
        columns=columns,
        date_order=date_order,
        skip_bad=skip_bad,
        channels=channels,
        since=since,
        until=until,
        timezone=timezone,
        as_channel=as_channel,
    )
    paths = [source] if isinstance(source, str | os.PathLike) else source
    job = Job.of(model, top, intents)
    return analyze_folder_with(paths, Path(output), reading, job, scheduler, jobs)


def analyze_folder_with(
    paths: Sequence[PathLike],
    output: Path,
    reading: Reading,
    job: Job,
    scheduler: str | None,
    jobs: int,
    watch: Watch = lambda tasks, *_: tasks,
) -> list[Path]:
    if scheduler is not None:
        require("dask", "--scheduler", "distributed", "pyarrow")
    # An output with no extension comes here from any input, so the error names the other way too.
    require("parquet", f"{output}: unlike -o out.jsonl, a folder of results", "pyarrow")
    from towhom.parallel.folder import analyze_parts

    return analyze_parts(paths, output, reading, job, scheduler, jobs, watch)


def analyze_dask(
    frame: Any,
    *,
    model: PathLike = "default",
    top: int = 0,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    timezone: str | tzinfo | None = None,
) -> Any:
    """Return a Dask frame of results, with the partitions and index of a frame of messages.

    Nothing runs until the result is computed. The keywords are those of `analyze`.
    """
    require("dask", "analyze_dask", "dask", "pandas", "pyarrow")
    from towhom.parallel.frames import analyze_frame

    reading = _reading(columns=columns, date_order=date_order, timezone=timezone)
    return analyze_frame(frame, Job.of(model, top), reading)


class Attention(msgspec.Struct):
    """One message's weights, from 0 to 1, by the keys that `addressee_ids` uses."""

    id: str
    channel: str | None
    speaker: str
    forward: dict[str, float]
    backward: dict[str, float]
    """Empty for a model that scans forward only."""


def person_attention(
    source: ChatSource, *, model: str | os.PathLike[str] = "w2w"
) -> list[Attention]:
    """Return W2W's person attention (PAM) for each spoken message, a channel at a time.

    In a chat longer than the model's window, a weight is the mean over the windows that hold both
    the message and the listener.
    """
    network = load_models(model).addressees
    if network is None or network.card.network != "w2w":
        raise ModelError(f"{model}: expected a W2W model, as only that has attention. Use 'w2w'.")
    channels: dict[str | None, list[Message]] = {}
    for message in read(source):
        if message.kind == "message":
            channels.setdefault(message.channel, []).append(message)

    found = []
    for messages in channels.values():
        reading, people = score_run(network, read_names(messages))
        rows = [Attention(m.id, m.channel, m.speaker, {}, {}) for m in messages]
        for line, person, weights in zip(
            reading.messages, reading.people, reading.attention, strict=True
        ):
            for scan, weight in zip(
                (rows[line].forward, rows[line].backward), weights, strict=False
            ):
                scan[people[person].key] = round(float(weight), 4)
        found += rows
    return found
