"""Parquet. towhom's own fields have fixed types, and each unknown field gets a column."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from towhom.conversation import ADDED_FIELDS, MESSAGE_FIELDS, AnalyzedMessage
from towhom.errors import TowhomError
from towhom.shelf import Shelf
from towhom.writers.jsonl import to_json

GROUP_ROWS, GROUP_BYTES = 10_000, 1 << 24
"""A row group ends at whichever comes first."""
NOT_FOR_TERMINALS = (
    "Parquet is binary, and is not written to a terminal. Name a file, as in -o out.parquet"
)
_HAS_ZONE = "time_has_zone"

Cells = dict[str, Any]


def write(rows: Iterable[AnalyzedMessage], file: BinaryIO) -> None:
    """The last row may bring a new field or type, so the rows wait on disk until all are known."""
    if file.isatty():
        raise TowhomError(NOT_FOR_TERMINALS)
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise TowhomError(
            "Writing Parquet needs pyarrow. Install it with: pip install '.[parquet]'"
        ) from None
    columns = _Columns()
    with Shelf[list[Cells]]() as shelf:
        places = [shelf.put(group) for group in _groups(map(columns.add, rows))]
        schema = columns.schema(pa)
        with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
            for group in map(shelf.take, places):
                arrays = [pa.array(_values(group, field), field.type) for field in schema]
                writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


class _Columns:
    """What the rows so far have held."""

    def __init__(self) -> None:
        self._rows = 0
        self._own = dict.fromkeys((*MESSAGE_FIELDS, *ADDED_FIELDS, _HAS_ZONE))
        self._unknown: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, row: AnalyzedMessage) -> Cells:
        self._rows += 1
        cells = {name: value for name, value in row.to_dict().items() if name not in row.extra}
        cells |= {"time": row.time, _HAS_ZONE: row.time and row.time.tzinfo is not None}
        self._own |= dict.fromkeys(cells)
        for name, value in row.extra.items():
            while name in cells:
                name = f"input_{name}"
            cells[name] = value
            self._unknown[name][_kind(value)] += 1
        return cells

    def schema(self, pa: Any) -> Any:
        text, number, whole = pa.string(), pa.float64(), pa.int64()

        def list_of(**fields: Any) -> Any:
            return pa.list_(pa.struct(fields))

        types = {
            "time": pa.timestamp("us", "UTC"),
            **dict.fromkeys(("bot", _HAS_ZONE), pa.bool_()),
            **dict.fromkeys(("mentions", "addressees", "addressee_ids"), pa.list_(text)),
            **{f"{name}_probability": number for name in ("reply", "addressee", "intent")},
            "reply_candidates": list_of(id=text, probability=number),
            "intent_ranking": list_of(intent=text, probability=number),
            "slots": list_of(name=text, start=whole, end=whole, value=text),
        }
        fields = [pa.field(name, types.get(name, text)) for name in self._own]
        fitting = [
            ({"str"}, text),
            ({"bool"}, pa.bool_()),
            ({"int", "long"}, whole),
            ({"int", "float"}, number),
        ]
        for name, kinds in self._unknown.items():
            has_gaps = kinds.total() < self._rows
            # A column has one null, so only JSON can tell a missing field from a null one.
            seen = kinds.keys() if has_gaps else kinds.keys() - {"NoneType"}
            kind = next((kind for fit, kind in fitting if seen <= fit), None)
            notes = {"towhom.null": "absent"} if has_gaps else {}
            notes |= {"towhom.encoding": "json"} if kind is None else {}
            fields.append(pa.field(name, text if kind is None else kind, metadata=notes or None))
        return pa.schema(fields)


def _kind(value: object) -> str:
    """An `int` also fits a float, a `long` only 64 bits, and a `huge` neither."""
    if type(value) is int and abs(value) > 2**53:
        return "long" if abs(value) < 2**63 else "huge"
    return type(value).__name__


def _groups(rows: Iterable[Cells]) -> Iterator[list[Cells]]:
    group, size = [], 0
    for cells in rows:
        group.append(cells)
        size += len(to_json(cells))
        if len(group) >= GROUP_ROWS or size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _values(group: list[Cells], field: Any) -> list[Any]:
    name, notes = field.name, field.metadata or {}
    if b"towhom.encoding" not in notes:
        return [cells.get(name) for cells in group]
    has_gaps = b"towhom.null" in notes
    return [
        to_json(cells[name]).decode()
        if name in cells and (has_gaps or cells[name] is not None)
        else None
        for cells in group
    ]
