"""Tell the chats in a folder or archive from the files that people sent in them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from towhom.core.errors import ChatFormatError
from towhom.core.log import log
from towhom.readers import workbook
from towhom.readers.files import archives
from towhom.readers.files.paths import Input
from towhom.readers.files.source import open_source
from towhom.readers.formats import FORMATS, Format, recognised
from towhom.readers.reading import Reading
from towhom.readers.whatsapp.words import title_in

_FOLDER = re.compile(r"(?:__)?uploads|attachments|(?:.*_)?files", re.IGNORECASE)
_MAX_NAME = 300
_MEDIA = (
    *(".jpg", ".jpeg", ".png", ".gif", ".webp", ".heic", ".svg", ".tgs", ".mp4", ".mov", ".webm"),
    *(".mp3", ".m4a", ".ogg", ".opus", ".wav", ".pdf", ".vcf", ".css", ".js", ".woff2", ".ttf"),
)


def without_attachments(
    inputs: list[Input], reading: Reading, stack: ExitStack
) -> tuple[list[Input], dict[str, Format | None]]:
    """Open the archives, and return the files to read, with the formats recognised on the way."""
    every = [file for entry in inputs for file in _unpacked(entry, stack)]
    entries = [entry for entry in every if not _is_media(entry)]
    found = [entry for entry in entries if entry.in_folder]
    formats = {entry.name: _format_of(entry, reading) for entry in found} if len(found) > 1 else {}
    sent = _attachments(entries, formats, reading)
    reading.tally.other_files += len(every) - len(entries) + len(sent)
    return [entry for entry in entries if entry.name not in sent], formats


def _unpacked(entry: Input, stack: ExitStack) -> list[Input]:
    kind = archives.kind_of(entry.path) if entry.path and not _is_media(entry) else None
    if entry.path is None or kind not in ("zip", "tar"):
        return [entry]
    try:
        return archives.members(entry.path, kind, stack)
    except ChatFormatError as error:
        if not entry.in_folder:
            raise
        log.warning("Passed over %s", error)
        return []


def _is_media(entry: Input) -> bool:
    return entry.in_folder and entry.name.lower().endswith(_MEDIA)


def _attachments(
    entries: list[Input], formats: Mapping[str, Format | None], reading: Reading
) -> set[str]:
    """Return the names of the files that people sent, or that are not of the `--format`."""
    named = FORMATS.get((reading.format or "").lower())
    if named and named.is_export and named in formats.values():
        return {name for name, format in formats.items() if format is not named}
    apps = {n: f for n, f in formats.items() if f and f.is_export and f is not FORMATS["vtt"]}
    # An export's own files lie in its top folder or, as Slack's do, one below.
    tops = {folder for name in apps for folder in Path(name).parents[:2]}
    starts = {Path(name).parent: f.sent_files for name, f in apps.items() if f.sent_files}
    sent, beside = set(), defaultdict[Path, list[Path]](list)
    for name, format in formats.items():
        path = Path(name)
        is_apart = any(_FOLDER.fullmatch(p.name) and p.parent in tops for p in path.parents)
        is_apart = is_apart or any(
            p.parent in starts and p.name.startswith(starts[p.parent])
            for p in (path, *path.parents)
        )
        if is_apart and name not in apps:
            sent.add(name)
        elif format:
            beside[path.parent].append(path)
    for entry in entries:
        if formats.get(entry.name) is FORMATS["whatsapp"]:
            others = [p for p in beside[Path(entry.name).parent] if p.as_posix() not in apps]
            if entry.opener and title_in(entry.name):  # the app's own zip holds nothing else
                sent.update(path.as_posix() for path in others)
            else:
                sent.update(_named_in(entry, others, reading))
    return sent


def _format_of(entry: Input, reading: Reading) -> Format | None:
    if workbook.is_workbook(entry):
        return FORMATS["xlsx"]
    with suppress(ChatFormatError), open_source(entry, reading) as source:
        return recognised(source) if source.head.strip() else None
    return None


def _named_in(chat: Input, files: list[Path], reading: Reading) -> Iterator[str]:
    """Yield those of the files beside a WhatsApp chat that the chat names."""
    text = ""
    with suppress(ChatFormatError), open_source(chat, reading) as source:
        for chunk in source.chunks() if files else ():
            text = text[-_MAX_NAME:] + chunk
            yield from (path.as_posix() for path in files if path.name in text)
