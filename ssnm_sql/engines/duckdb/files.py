"""Literals, identifiers and file options in DuckDB's syntax."""

import glob
from collections.abc import Sequence

from ssnm_sql.engines.data import FileSet
from ssnm_sql.templating import dialect

# The CSV options under which each line is one unquoted field.
LINE_OPTIONS = {"delim": "'\x1f'", "quote": "''", "escape": "''", "header": "false"}


def format_literal(value: str) -> str:
    """Return `value` as a string literal."""
    return dialect.format_string_literal(value, dialect.DUCKDB)


def quote_identifier(name: str) -> str:
    """Return `name` as a quoted identifier."""
    return dialect.build_identifier(name).sql(dialect.DUCKDB)


def format_path_list(paths: Sequence[str]) -> str:
    """Return `paths` as a list literal, with glob characters escaped."""
    return f"[{', '.join(format_literal(glob.escape(path)) for path in paths)}]"


def build_copy_options(file_format: str) -> str:
    """Return the options of a COPY statement that writes `file_format`."""
    options = {"format": "csv", **LINE_OPTIONS} if file_format == "lines" else {"format": file_format}
    return ", ".join(f"{name} {value}" for name, value in options.items())


def build_scan_query(files: FileSet) -> str:
    """Return a query for all rows of `files`."""
    reader = {"parquet": "read_parquet", "json": "read_json", "lines": "read_csv", "csv": "read_csv"}[files.format]
    options = {**_build_reader_options(files), "hive_partitioning": bool(files.partitions)}
    arguments = ", ".join(f"{name} = {value}" for name, value in options.items())
    return f"from {reader}({format_path_list(files.paths)}, {arguments})"


def _build_reader_options(files: FileSet) -> dict[str, object]:
    if files.format == "parquet":
        # Parquet statistics omit NaN, so without can_have_nan the optimizer folds isnan() to false.
        return {"union_by_name": "true", "can_have_nan": "true"}
    columns = ", ".join(f"{format_literal(column)}: 'varchar'" for column in files.columns)
    schema_options = {"columns": f"{{{columns}}}", "hive_types_autocast": "false", "auto_detect": "false"}
    if files.format == "json":
        return {**schema_options, "format": "'auto'"}
    if files.format == "lines":
        return {**schema_options, **LINE_OPTIONS, "strict_mode": "false"}
    text_format = files.text_format
    return {
        **schema_options,
        "delim": format_literal(text_format.delimiter),
        "quote": format_literal(text_format.quote),
        "escape": format_literal(text_format.escape if text_format.quote else ""),
        "skip": text_format.skip,
        "header": "false",
        "encoding": format_literal(files.encoding.replace("iso-8859-1", "latin-1")),
        "strict_mode": "true",
        "null_padding": "true",
        # Only the serial parser can pad short rows when fields span lines.
        "parallel": not files.multiline,
    }
