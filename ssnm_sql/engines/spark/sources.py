"""Opens files and data frames in Spark."""

import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any
from urllib.parse import unquote

from sqlglot import exp

from ssnm_sql.engines.data import MAX_JSON_SHAPES, Column, FileSet, Relation, Row
from ssnm_sql.engines.sources import Sources
from ssnm_sql.engines.spark.client import SparkClient
from ssnm_sql.engines.spark.files import (
    build_glob,
    build_reader_options,
    build_utf8_projection,
    escape_glob,
    format_literal,
    get_data_source,
    list_encoded_partitions,
    quote_identifier,
    to_uri,
)
from ssnm_sql.engines.spark.runtime import is_connect_session
from ssnm_sql.errors import EngineError, InputError

# A record's keys at any depth, and whether its line has a second record, which Spark would skip without an error.
RECORD_SHAPE_SQL = r"""struct(
    array_distinct(regexp_extract_all(value, '"[^"]*"\\s*:\\s*[\\[{]?', 0)),
    json_array_length(concat('[', value, ']')) is null
)"""


class SparkSources(Sources):
    """Opens files on any Hadoop file system, and data frames, as temporary views on `client`."""

    needs_parquet_copy = True

    def __init__(self, client: SparkClient) -> None:
        self.client = client

    def can_read_temporary_files(self) -> bool:
        session = self.client.session
        return not is_connect_session(session) and session.sparkContext.master.split("[")[0] == "local"

    def configure_local_reads(self) -> AbstractContextManager[None]:
        # The vectorized reader of Spark 3.5.10 rejects the padding in DuckDB's short Parquet pages. 4.3 accepts it.
        settings = {} if self.client.has_min_version(4, 3) else {"spark.sql.parquet.enableVectorizedReader": "false"}
        return self.client.override_settings(settings)

    def open_files(self, name: str, files: FileSet) -> Relation:
        encoded_partitions = list_encoded_partitions(files)
        if not encoded_partitions:
            return self._open_data_source(name, files)
        raw = self._open_data_source(f"{name}_raw", files)
        projections = (
            build_utf8_projection(column.name) if column.name in encoded_partitions else quote_identifier(column.name)
            for column in raw.columns
        )
        query = f"select {', '.join(projections)} from {self.client.format_table_name(raw.name)}"
        return Relation(self.client.create_temporary_view(name, query), raw.columns)

    def _open_data_source(self, name: str, files: FileSet) -> Relation:
        schema = ""
        if files.columns:
            # With an unselected column, Spark pads short CSV rows instead of throwing an exception for each one.
            padding_columns = ["unused"] if files.format == "csv" and "unused" not in files.partitions else []
            column_names = [*files.columns, *padding_columns, *files.partitions]
            schema = f" ({', '.join(f'{quote_identifier(column)} string' for column in column_names)})"
        options = ", ".join(f"{key} {format_literal(value)}" for key, value in build_reader_options(files).items())
        view = self.client.reserve_temporary_view(name)
        self.client.execute_statement(
            f"create or replace temporary view {self.client.format_table_name(view)}{schema}\n"
            f"using {get_data_source(files.format)} options ({options})"
        )
        if files.columns:
            return Relation(view, [Column(column, "string") for column in (*files.columns, *files.partitions)])
        return Relation(view, self._get_parquet_columns(view, files))

    def _get_parquet_columns(self, view: exp.Table, files: FileSet) -> Sequence[Column]:
        return self.client.describe_table(view).columns

    def open_frame(self, name: str, frame: Any) -> Relation:
        view = self.client.reserve_temporary_view(name)
        try:
            with self.client.use_session(view.name) as session:
                spark_frame = frame if hasattr(frame, "createOrReplaceTempView") else session.createDataFrame(frame)
                spark_frame.createOrReplaceTempView(view.name)
            return self.client.describe_table(view)
        except EngineError as error:
            raise InputError(
                f"Spark cannot read this {type(frame).__name__}. Pass a path, a table name, a pandas "
                f"DataFrame or a DataFrame of the same session. {error.reason}"
            ) from error

    def list_files(self, location: str) -> dict[str, int]:
        if "://" not in location and not self._has_remote_file_system():
            return {}
        try:
            with self.client.use_session(location) as session:
                files = session.read.format("binaryFile").option("recursiveFileLookup", "true").load(location)
                # An empty file is among the input files, but has no row.
                sizes = dict.fromkeys(map(unquote, files.inputFiles()), 0)
                sizes |= dict(files.select("path", "length").collect())
        except EngineError as error:
            if "PATH_NOT_FOUND" in error.reason:
                return {}
            raise InputError(f"Spark cannot list the input: {error.reason}") from error
        return {re.sub("^file:/+", "/", uri): sizes[uri] for uri in sorted(sizes, key=sizes.__getitem__)}

    def _has_remote_file_system(self) -> bool:
        """Return whether a path without a scheme can refer to another file system than this machine's."""
        connection = self.client.connection
        return bool(connection.remote or connection.session or os.environ.get("HADOOP_CONF_DIR"))

    def find_files(self, root: str, pattern: str) -> list[str]:
        try:
            return self._expand_glob(f"{escape_glob(to_uri(root.rstrip('/')))}/{pattern}")
        except EngineError as error:
            if "PATH_NOT_FOUND" not in error.reason and "Path does not exist" not in error.reason:
                raise
            return []

    def has_entry(self, root: str, directories: Sequence[str], pattern: str) -> bool:
        # The user may lack permission to list a parent directory of the input. That counts as no match.
        with suppress(EngineError):
            self._expand_glob(f"{build_glob(root, directories)}/{pattern}")
            return True
        return False

    def _expand_glob(self, pattern: str) -> list[str]:
        """Return the files that `pattern` matches. Raise EngineError if it matches neither a file nor a directory."""
        with self.client.use_session(pattern) as session:
            return list(session.read.format("binaryFile").load(pattern).inputFiles())

    def has_rows(self, root: str, relative_path: str, file_format: str) -> bool:
        pattern = escape_glob(f"{to_uri(root.rstrip('/'))}/{relative_path}")
        with self.client.use_session(pattern) as session:
            reader = session.read.format(get_data_source(file_format)).option("header", "true")
            return bool(reader.load(pattern).take(1))

    def read_first_lines(self, path: str, count: int, encoding: str) -> list[str]:
        options = {"sep": "\x1f", "quote": "", "encoding": encoding, "multiLine": encoding == "utf-16"}
        with self.client.use_session(path) as session:
            rows = session.read.schema("line string").options(**options).csv(build_glob(path, [path])).take(count)
        return [f"{row.line or ''}\n" for row in rows]

    def list_record_shapes(self, files: FileSet) -> list[Row]:
        with self.client.use_session(files.root) as session:
            lines = session.read.text(build_glob(files.root, files.paths)).where("trim(value) <> ''")
            view = self.client.reserve_temporary_view(f"shapes_{id(files)}")
            lines.selectExpr("value", "monotonically_increasing_id() as line_index").createOrReplaceTempView(view.name)
        return self.client.run_statement(
            "select first(value) as example, min(line_index) as first, max(line_index) as last, count(*) as records "
            f"from {self.client.format_table_name(view)} group by {RECORD_SHAPE_SQL} limit {MAX_JSON_SHAPES + 1}"
        )
