"""Opens files and data frames in DuckDB."""

import gzip
import zlib
from os import SEEK_END
from typing import Any

import duckdb

from ssnm_sql.engines.data import FileSet, Relation
from ssnm_sql.engines.duckdb.client import DuckDBClient
from ssnm_sql.engines.duckdb.files import build_scan_query
from ssnm_sql.engines.sources import Sources
from ssnm_sql.errors import InputError
from ssnm_sql.templating import dialect


class DuckDBSources(Sources):
    """Opens local files and in-process data frames as temporary views on `client`."""

    def __init__(self, client: DuckDBClient) -> None:
        self.client = client

    def can_read_temporary_files(self) -> bool:
        return True

    def list_files(self, location: str) -> dict[str, int]:
        if "://" in location:
            raise InputError("DuckDB reads local files only. Copy the data to this machine, or use --engine spark.")
        return {}

    def open_files(self, name: str, files: FileSet) -> Relation:
        for path in files.paths:
            if files.format == "lines" and path.endswith(".gz"):
                _verify_gzip_checksum(path)
        view = dialect.build_table(f"{self.client.work_prefix}_{name}")
        view_name = self.client.format_table_name(view)
        self._create_view(f"create or replace temporary view {view_name} as\n{build_scan_query(files)}")
        self.client.cleanup.callback(self.client.run_statement, f"drop view if exists {view_name}")
        return self.client.describe_table(view)

    def _create_view(self, statement: str) -> None:
        self.client.execute_statement(statement)

    def open_frame(self, name: str, frame: Any) -> Relation:
        view_name = f"{self.client.work_prefix}_{name}"
        try:
            self.client.database.register(view_name, frame)
        except duckdb.Error as error:
            raise InputError(
                f"DuckDB cannot read a {type(frame).__name__}. Pass a path, a table name, a pandas, Polars or "
                "Arrow table, or a relation of the same connection that is passed as `session`."
            ) from error
        self.client.cleanup.callback(self.client.database.unregister, view_name)
        return self.client.describe_table(dialect.build_table(view_name))


def _verify_gzip_checksum(path: str) -> None:
    """Raise InputError if the gzip file `path` is corrupt. DuckDB does not verify the checksum."""
    try:
        with gzip.open(path) as file:
            file.seek(0, SEEK_END)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is corrupt: {error}. Download or export it again.") from error
