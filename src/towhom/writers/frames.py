"""Rows as a pandas or Polars frame. towhom's own columns have the types of a Parquet result."""

from collections.abc import Sequence
from typing import Any

from towhom.core.extras import require
from towhom.core.messages import AnalyzedMessage


def to_pandas(rows: Sequence[AnalyzedMessage]) -> Any:
    table, untyped = _columns(rows)
    import pandas as pd
    import pyarrow as pa

    # With a gap in their column, pandas' default would round whole numbers to floats.
    frame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    lists = {f.name: table[f.name].to_pylist() for f in table.schema if pa.types.is_list(f.type)}
    for name, values in (lists | untyped).items():
        frame[name] = pd.Series(values, dtype=object)
    return frame


def to_polars(rows: Sequence[AnalyzedMessage]) -> Any:
    table, untyped = _columns(rows)
    import polars as pl

    def column(name: str, values: list[Any]) -> Any:
        kinds = {type(value) for value in values if value is not None}
        is_plain = len(kinds) == 1 and kinds.isdisjoint({dict, list, tuple, int})
        return pl.Series(name, values, dtype=None if is_plain else pl.Object)

    return pl.DataFrame(table).with_columns(map(column, untyped, untyped.values()))


def _columns(rows: Sequence[AnalyzedMessage]) -> tuple[Any, dict[str, list[Any]]]:
    """Return an Arrow table, and the values of the columns that Parquet would hold as JSON.

    Those columns are empty in the table.
    """
    require("parquet", "Making a data frame", "pyarrow")
    import pyarrow as pa

    from towhom.writers.arrow import Columns, to_table

    columns = Columns()
    for row in rows:
        columns.add(row)
    schema = columns.schema()
    untyped = {
        field.name: [row.extra.get(field.metadata[b"towhom.field"].decode()) for row in rows]
        for field in schema
        if b"towhom.encoding" in (field.metadata or {})
    }
    table = to_table(rows, pa.schema(field for field in schema if field.name not in untyped))
    for name in untyped:
        table = table.add_column(schema.get_field_index(name), name, pa.nulls(len(rows)))
    return table, untyped
