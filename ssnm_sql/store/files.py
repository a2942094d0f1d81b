"""Publishes results as files in the --output directory.

A run writes to a hidden staging directory, and commits by writing run.json there last. If it crashes while it
installs the committed files, the next run completes the installation.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlglot import exp

from ssnm_sql.config.commands import PublishSettings
from ssnm_sql.engines.data import FileSet
from ssnm_sql.errors import InputError, SsnmError
from ssnm_sql.store.destination import Destination
from ssnm_sql.store.directory import (
    MODEL_DIRECTORY,
    RECORD_FILE,
    get_entry_names,
    get_model_path,
    get_public_path,
    install_committed_run,
    read_file_sizes,
    read_record,
)
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.results import RESULT_SCHEMAS
from ssnm_sql.store.staging import STAGING_PREFIX, write_text_atomically
from ssnm_sql.store.stored import RunInDirectory, StoredRun
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

LOCK_FILE = "lock"
# The staging directory and model/ contain user histories, so only their owner has access.
PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE = 0o700, 0o600
STAGING_NAME = re.compile(re.escape(STAGING_PREFIX) + r"\d{8}_\d{6}_[0-9a-f]{9}")


class FileDestination(Destination):
    """Store the run `record` in the --output directory of `settings`."""

    def __init__(self, workspace: Workspace, settings: PublishSettings, record: RunRecord) -> None:
        super().__init__(workspace, settings, record)
        assert self.options.output is not None
        self._output = self.options.output
        self._directory = self._output.expanduser().resolve()
        self._staging_directory = self._directory / f"{STAGING_PREFIX}{record.run_id}"
        self._lock: FileLock | None = None
        self._has_created_directory = False

    def _prepare(self) -> None:
        try:
            self._has_created_directory = not self._directory.exists()
            self._staging_directory.mkdir(PRIVATE_DIRECTORY_MODE, parents=True)
            self._lock = FileLock(self._staging_directory / LOCK_FILE)
            self._lock.acquire()
            self._recover_stale_runs()
        except Timeout as error:
            raise InputError(f"Another run is writing to {self._output}. Wait for it to finish.") from error
        except OSError as error:
            raise InputError(f"Cannot write to --output {self._output}: {error.strerror}.") from error
        self._reject_external_files()

    def _recover_stale_runs(self) -> None:
        """Install or discard the other staging directories. Raise Timeout if an active run holds the lock of one."""
        for path in sorted(self._directory.iterdir()):
            if STAGING_NAME.fullmatch(path.name) and path != self._staging_directory:
                FileLock(path / LOCK_FILE).acquire(blocking=False).lock.release()
                install_committed_run(path)
                shutil.rmtree(path)

    def _reject_external_files(self) -> None:
        """Set `previous`, and raise InputError if publishing would replace a file that it does not list."""
        directory, remedy = self._directory, "so it will not be replaced. Move it, or choose another --output."
        try:
            self.previous = read_record(directory)
        except (ValueError, TypeError, OSError):
            raise InputError(f"{directory / RECORD_FILE} was not written by ssnm-sql, {remedy}") from None
        if self.previous and self.previous.command != self.record.command:
            raise InputError(f"{directory} holds the result of `ssnm-sql {self.previous.command}`, {remedy}")
        managed_sizes = self.previous.files if self.previous else {}
        entry_names = self._get_entry_names(self.reserved_names) | get_entry_names(managed_sizes)
        for path, size in read_file_sizes(directory, entry_names).items():
            if managed_sizes.get(path) != size:
                raise InputError(f"{directory / path} was not written by ssnm-sql, or has changed since, {remedy}")

    def _get_entry_names(self, result_names: set[str]) -> set[str]:
        """Return the top-level entries of a run that publishes `result_names`."""
        names = {get_public_path(name, self.options.format) for name in result_names}
        return names | {MODEL_DIRECTORY} if self.record.command == "run" else names

    def open_run(self, record: RunRecord) -> StoredRun:
        return RunInDirectory(self.workspace, record, self._directory)

    def _get_parquet_path(self, name: str) -> str:
        # CSV does not preserve the id types, so under --format csv the model directory has the results as Parquet.
        is_public = name in RESULT_SCHEMAS and self.options.format == "parquet"
        return get_public_path(name, "parquet") if is_public else get_model_path(name)

    def _store_table(self, name: str, query: Query) -> exp.Table:
        # The audits read the file itself, so the rows are written only once.
        path = self._write_file(query, self._get_parquet_path(name))
        files = FileSet("parquet", str(path.parent), [str(path)])
        return self.workspace.engine.sources.open_files(self.workspace.create_unique_name(name), files).name

    def _write_file(self, query: Query, relative_path: str) -> Path:
        path = self._staging_directory / relative_path
        path.parent.mkdir(PRIVATE_DIRECTORY_MODE, exist_ok=True)
        self.workspace.engine.write_files(self.workspace.render_query(query), path, path.suffix[1:])
        return path

    def publish(self) -> None:
        record, public_paths = self.record, {}
        for name in self.public_names:
            if RESULT_SCHEMAS[name].is_recommendation_list and not record.settings["top_n"]:
                # --top-n 0 publishes no file.
                _remove_path(self._staging_directory / self._get_parquet_path(name))
            else:
                public_paths[name] = get_public_path(name, self.options.format)
        with self.workspace.track_step("write"):
            if self.options.format == "csv":
                for name, path in public_paths.items():
                    columns = self.workspace.engine.get_columns(self.tables[name])
                    self._write_file(Query("exported", result=self.tables[name], table=name, columns=columns), path)
        self._reject_external_files()
        self._finish_record()
        record.outputs = {name: str(self._output / path) for name, path in public_paths.items()}
        record.files = read_file_sizes(self._staging_directory, self._get_entry_names(set(public_paths)))
        try:
            # The directory's mode already protects these files. Their own mode protects copies of them.
            for model_path in (self._staging_directory / MODEL_DIRECTORY).rglob("*"):
                model_path.chmod(PRIVATE_DIRECTORY_MODE if model_path.is_dir() else PRIVATE_FILE_MODE)
            write_text_atomically(self._staging_directory / RECORD_FILE, record.to_json(), self._staging_directory)
            install_committed_run(self._staging_directory)
        except OSError as error:
            raise SsnmError(f"Cannot write to {self._output}: {error.strerror}.") from error

    def _clean_up(self, error: BaseException | None) -> None:
        if self._lock is None:
            return
        with suppress(OSError):  # The next run retries.
            try:
                install_committed_run(self._staging_directory)
            finally:
                self._lock.release()
            shutil.rmtree(self._staging_directory)
            if self._has_created_directory and not any(self._directory.iterdir()):
                self._directory.rmdir()


def _remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
