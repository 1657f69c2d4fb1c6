"""Undo what spreadsheets and data frames do to the values of a table."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

from towhom.core.errors import excerpt
from towhom.readers.files.source import Source
from towhom.readers.records.ids import NOTHING

_MAY_BE_NOTHING = ("time", "speaker_id", "reply_to", "thread_root", "mentions", "kind", "bot")
_IDS = ("id", "speaker_id", "reply_to", "thread_root")
_CARRIAGE_RETURN = re.compile(r"\r\n?")
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]00?)?")  # Slack's 1710435900.000000 is left alone
_EXPONENT = re.compile(r"\d[.,](\d+)[Ee]\+(\d\d)")
_SERIAL_DAY = re.compile(r"[345]\d{4}(?:[.,]\d+)?")  # 1982 to 2064
_DAY_ZERO = datetime(1899, 12, 30)


class Repair:
    """Mends the rows of one table, in place. `key_of` gives the column of each field."""

    def __init__(self, key_of: dict[str, str], source: Source) -> None:
        self._key_of, self._source = key_of, source
        self._serial_days: bool | None = None

    def apply(self, record: dict[str, str], own_output: bool) -> None:
        """Mend a record. In towhom's own output, mend only what a spreadsheet would change."""
        for field, key in self._key_of.items():
            cell = record[key].strip()
            if field in _IDS and (rounded := _EXPONENT.fullmatch(cell)):
                record[key] = _written_out(rounded, field)
            elif field == "time" and cell and cell.lower() not in NOTHING:
                record[key] = self._time(cell)
            elif own_output:
                continue
            elif field == "text":
                record[key] = _CARRIAGE_RETURN.sub("\n", record[key])
            elif field in _MAY_BE_NOTHING and cell.lower() in NOTHING:
                record[key] = ""
            elif field in _IDS and (whole := _WHOLE_NUMBER.fullmatch(cell)):
                record[key] = "".join(str(int(digit)) for digit in whole[1])  # of any script

    def _time(self, cell: str) -> str:
        if self._serial_days is None:  # the first time decides for the table
            self._serial_days = bool(_SERIAL_DAY.fullmatch(cell))
            if self._serial_days:
                self._source.reading.warn(
                    "serial days",
                    f"{self._source.name}: times such as {cell} are read as a spreadsheet's day "
                    "numbers. If they are seconds of the day, write them like 17:05:09.",
                )
        if self._serial_days and _SERIAL_DAY.fullmatch(cell):
            seconds = round(float(cell.replace(",", ".")) * 86400)
            return (_DAY_ZERO + timedelta(seconds=seconds)).isoformat()
        return cell


def _written_out(number: re.Match[str], field: str) -> str:
    if len(number[1]) < int(number[2]):
        raise ValueError(
            f"expected a whole '{field}', found {excerpt(number[0])}, which has lost its last "
            "digits. Export the table again with that column as text."
        )
    return format(Decimal(number[0].replace(",", ".")).normalize(), "f")
