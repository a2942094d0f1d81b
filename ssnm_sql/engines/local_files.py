"""Inspects and converts local files in a private DuckDB database, regardless of which engine runs the job."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.data import MAX_JSON_SHAPES, Column, FileSet, Row
from ssnm_sql.engines.duckdb.engine import DuckDBEngine
from ssnm_sql.engines.duckdb.files import build_scan_query, format_literal, format_path_list


def get_columns(files: FileSet) -> Sequence[Column]:
    """Return the columns of `files`."""
    rows = _run_statement(f"describe {build_scan_query(files)}")
    return [Column.from_engine_type(row["column_name"], row["column_type"]) for row in rows]


def has_parquet_rows(path: Path) -> bool:
    """Return whether the Parquet file `path` has at least one row."""
    return bool(_run_statement(f"select 1 from read_parquet({format_path_list([str(path)])}) limit 1"))


def convert_to_parquet(files: FileSet, path: Path) -> FileSet:
    """Copy the rows of `files` to the Parquet file `path`, and return its description."""
    _run_statement(f"copy ({build_scan_query(files)}) to {format_literal(str(path))} (format parquet)")
    return FileSet("parquet", path.parent.as_posix(), [path.as_posix()], columns=[*files.columns, *files.partitions])


def group_by_schema(paths: Sequence[str]) -> list[Sequence[str]]:
    """Return the nonempty Parquet files among `paths`, grouped by their column names and types."""
    path_list = format_path_list(paths)
    rows = _run_statement(f"""
        with nonempty_files as (select file_name from parquet_file_metadata({path_list}) where num_rows > 0),
        file_schemas as (
            select file_name, list_sort(list((name, duckdb_type))) as columns
            from parquet_schema({path_list}) semi join nonempty_files using (file_name)
            group by file_name
        )
        select list_sort(list(file_name)) as paths from file_schemas group by columns order by paths""")
    return [row["paths"] for row in rows]


def list_record_shapes(files: FileSet) -> list[Row]:
    """Return one row for each distinct set of JSON keys in `files`, as `Sources.list_record_shapes` does."""
    path_list = format_path_list(files.paths)
    return _run_statement(f"""
        select any_value(json) as example, min(ordinality) as first, max(ordinality) as last, count(*) as records
        from read_json_objects({path_list}, format = 'auto', hive_partitioning = false) with ordinality
        group by json_structure(json) limit {MAX_JSON_SHAPES + 1}""")


def _run_statement(statement: str) -> list[Row]:
    connection = ConnectionOptions(conf={"preserve_insertion_order": "false"})
    with closing(DuckDBEngine(connection, "local")) as engine:
        return engine.run_statement(statement)
