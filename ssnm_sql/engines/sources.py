"""The interface through which an engine reads files and data frames."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from ssnm_sql.engines.data import FileSet, Relation, Row


class Sources(ABC):
    """Opens inputs as relations. The methods for remote files apply to locations for which `list_files` finds any."""

    # Whether a normalized temporary copy of a text file must be converted to Parquet before the engine reads it.
    needs_parquet_copy: ClassVar[bool] = False

    @abstractmethod
    def open_files(self, name: str, files: FileSet) -> Relation:
        """Return a temporary view over `files`, whose name ends with `name`."""

    @abstractmethod
    def open_frame(self, name: str, frame: Any) -> Relation:
        """Return a temporary view over the data frame `frame`, whose name ends with `name`."""

    def can_read_temporary_files(self) -> bool:
        """Return whether statements run immediately and on this machine, so that they can read its temporary files."""
        return False

    def configure_local_reads(self) -> AbstractContextManager[None]:
        """Apply the settings that the engine needs to read Parquet files that DuckDB may have written."""
        return nullcontext()

    # Remote files

    @abstractmethod
    def list_files(self, location: str) -> dict[str, int]:
        """Return the size in bytes of each file at `location`, which does not exist on this machine."""

    def find_files(self, root: str, pattern: str) -> list[str]:
        """Return the URIs of the files that the glob `pattern` matches, relative to the URI `root`."""
        raise NotImplementedError

    def has_entry(self, root: str, directories: Sequence[str], pattern: str) -> bool:
        """Return whether one of `directories`, which are all under `root`, has an entry that matches `pattern`."""
        raise NotImplementedError

    def has_rows(self, root: str, relative_path: str, file_format: str) -> bool:
        """Return whether the `file_format` files at `relative_path` under `root` have a row besides a CSV header."""
        raise NotImplementedError

    def read_first_lines(self, path: str, count: int, encoding: str) -> list[str]:
        """Return up to `count` lines of the file `path`, decoded with `encoding`."""
        raise NotImplementedError

    def list_record_shapes(self, files: FileSet) -> list[Row]:
        """Return one row for each distinct set of JSON keys in `files`.

        A row has an `example` record, the number of `records`, and the indexes of the `first` and the `last` one.
        """
        raise NotImplementedError
