"""The engine-independent descriptions of columns, relations and files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlglot import exp

Row = dict[str, Any]
# "text" comes from a text file and still needs parsing. "string" comes from a typed source.
Kind = Literal["text", "string", "integer", "fraction", "boolean", "time", "list", "other"]
# The maximum number of distinct key sets among the records of JSON files.
MAX_JSON_SHAPES = 10_000

# A pattern for engine type names, their kind, and their Spark SQL type if it differs from the engine's name.
_TYPE_MAPPINGS: Sequence[tuple[str, Kind, str | None]] = (
    (r"tinyint|smallint|int|integer|bigint|decimal\(\d+, ?0\)", "integer", None),
    (r"utinyint|usmallint|uinteger", "integer", "bigint"),
    (r"ubigint|u?hugeint", "integer", "decimal(38, 0)"),
    (r"float|double|decimal\(.*\)", "fraction", None),
    (r"string( collate utf8_binary)?|(var)?char(\(\d+\))?|enum\(.*\)|uuid", "string", "string"),
    (r"string collate \w+", "string", None),
    (r"array<.*|.*\[\d*\]", "list", "string"),
    (r"boolean", "boolean", None),
    (r"date", "time", None),
    (r"timestamp[\w ]*", "time", "timestamp"),
)


@dataclass(frozen=True)
class Column:
    """A column's name and type."""

    name: str
    kind: Kind
    # The Spark SQL type that can hold its values.
    sql_type: str = "string"

    @classmethod
    def from_engine_type(cls, name: str, engine_type: str) -> "Column":
        """Return the column `name`, whose type Spark or DuckDB reports as `engine_type`."""
        for pattern, value_kind, sql_type in _TYPE_MAPPINGS:
            if re.fullmatch(pattern, engine_type.lower()):
                return cls(name, value_kind, sql_type or engine_type.lower())
        return cls(name, "other")


@dataclass(frozen=True)
class Relation:
    """A table or view, and its columns."""

    name: exp.Table
    columns: Sequence[Column]


@dataclass(frozen=True)
class TextFormat:
    """The syntax of a delimited text file."""

    delimiter: str = ","
    # Empty if quotation marks are ordinary characters.
    quote: str = '"'
    escape: str = '"'
    # The number of lines before the header.
    skip: int = 0


@dataclass(frozen=True)
class FileSet:
    """Files that are read with the same options.

    For text formats, `columns` and `partitions` are read as strings, and a header is read as a row.
    """

    format: Literal["parquet", "csv", "json", "lines"]
    root: str
    paths: Sequence[str]
    partitions: Sequence[str] = ()
    columns: Sequence[str] = ()
    text_format: TextFormat = TextFormat()
    # Whether a quoted field may span lines, which prevents reading a file in parallel.
    multiline: bool = False
    encoding: str = "utf-8"
