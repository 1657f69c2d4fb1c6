"""Read the sheets of an Excel or OpenDocument workbook, with the rules of a CSV."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING

from towhom.core.errors import ChatFormatError, Origin
from towhom.readers.csv import reader as table
from towhom.readers.files import archives
from towhom.readers.files.paths import Input
from towhom.readers.files.source import NotAChat, Record, Source
from towhom.readers.limits import MAX_RECORD, TOO_LONG
from towhom.readers.reading import Reading

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HEAD_ROWS = 100
_NEAR_MISS = 0.5
"""A table scores less than this if its header lacks the speaker or the text."""
_EXACT = 1e15  # Excel keeps 15 digits


def is_workbook(entry: Input) -> bool:
    if entry.opener:  # to look inside would unpack each file of an archive once more
        return entry.name.lower().endswith(_SUFFIXES)
    return bool(entry.path and archives.kind_of(entry.path) == "workbook")


def read(entry: Input, reading: Reading) -> Iterator[Record]:
    """Yield the rows of each visible sheet that has a chat's header. Several are channels."""
    sheets = [_Sheet(entry, cells, reading) for cells in _load(entry, reading)]
    chats = [sheet for sheet in sheets if table.recognise(sheet) > _NEAR_MISS]
    # With no chat, the closest sheet gives the error that names the missing column.
    for sheet in chats or sorted(sheets, key=table.recognise, reverse=True)[:1]:
        key = reading.columns.get("channel") or "channel"
        for origin, record in table.read(sheet):
            if len(chats) > 1 and not record.get(key):
                record[key] = reading.exports.channel_for(sheet.name, sheet.title)
            yield origin, record


def _load(entry: Input, reading: Reading) -> list["CalamineSheet"]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    assert entry.path
    with _explain_damage(entry.name, NotAChat):
        with entry.opener() if entry.opener else entry.path.open("rb") as file:
            data = file.read()
        if data.startswith(b"PK"):
            size = sum(info.file_size for info in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if size > (allowed := archives.allowed_size(len(data))):
                raise ChatFormatError(
                    f"{entry.name}: expected a workbook that unpacks to at most {allowed:,} bytes, "
                    "found more. Save its sheet as CSV."
                )
        reading.progress.bytes_read += len(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = (
            book.get_sheet_by_name(about.name)
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        )
        return [sheet for sheet in sheets if sheet.start]


@contextmanager
def _explain_damage(name: str, refusal: type[ChatFormatError]) -> Iterator[None]:
    try:
        yield
    except (ChatFormatError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise refusal(
            f"{name}: expected a workbook, found a file that is damaged, locked with a password or "
            f"of another kind ({str(error)[:100]}). Save its sheet as CSV."
        ) from None


class _Sheet(Source):
    """A sheet as CSV, in which each line is a whole row, so that errors give the row's number."""

    def __init__(self, entry: Input, cells: "CalamineSheet", reading: Reading) -> None:
        self.entry, self.reading, self.exports = entry, reading, reading.exports
        self.name, self.title = f"{entry.name}, sheet {cells.name}", cells.name
        self._cells = cells
        self._head = [row[:-2] for row in islice(self._rows(), _HEAD_ROWS)]
        self.head = "\n".join(self._head)

    @property
    def head_lines(self) -> list[str]:
        return [*self._head, ""]

    @property
    def is_head_cut(self) -> bool:
        return False

    def at(self, line: int) -> Origin:
        return Origin(self.name, line, "row")

    def lines(self) -> Iterator[tuple[int, str]]:
        for number, row in enumerate(self._rows(), 1):
            if len(row) > MAX_RECORD:
                self.reject(number, TOO_LONG)
            else:
                yield number, row

    def _rows(self) -> Iterator[str]:
        with _explain_damage(self.name, ChatFormatError):
            for row in self._cells.iter_rows():
                cells, line = [_text(cell) for cell in row], io.StringIO()
                csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells if any(cells) else [])
                yield line.getvalue()


def _text(cell: object) -> str:
    if isinstance(cell, float):  # with an exponent, an id that has lost digits is refused
        if abs(cell) >= _EXACT:
            return f"{cell:.14E}"
        return str(int(cell)) if cell.is_integer() else str(cell)
    if isinstance(cell, timedelta) and 0 < cell.days < 365:
        cell = datetime(1970, 1, 1) + cell
    return cell.isoformat() if isinstance(cell, date) else str(cell)
