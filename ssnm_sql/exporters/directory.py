"""Exports to files in a local directory. A manifest lists the files that the next export may replace."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from ssnm_sql.engines import local_files
from ssnm_sql.engines.base import MANAGED_COMMENT
from ssnm_sql.errors import InputError, SsnmError
from ssnm_sql.exporters.dropped_results import check_dropped_results
from ssnm_sql.exporters.file_formats import ENGINE_FORMATS, render_file_query
from ssnm_sql.exporters.results import EXPORTED_SCHEMAS, ExportedResult
from ssnm_sql.store.staging import install_entries, open_staging_directory, write_text_atomically

MANIFEST_FILE = "export.json"
STAGING_DIRECTORY = ".ssnm_export"
LOCK_FILE = ".ssnm_export.lock"
# Other names in a manifest are ignored, so that an edited manifest cannot cause other files to be deleted.
RESULT_FILE_PATTERN = re.compile(rf"({'|'.join(EXPORTED_SCHEMAS)})\.({'|'.join(ENGINE_FORMATS)})")


def export_to_directory(
    results: Sequence[ExportedResult], directory: Path, file_format: str, *, accept_drop: bool
) -> dict[str, str]:
    """Replace the previous export in `directory` with `results` in `file_format`, and return their paths by name.

    `accept_drop` allows a result to be empty or missing although the previous export has rows for it.
    """
    results_by_file = {f"{result.name}.{file_format}": result for result in results}
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory / LOCK_FILE, blocking=False):
            check_dropped_results(partial(_has_previous_rows, directory), results, accept_drop=accept_drop)
            _replace_files(directory.resolve(), results_by_file, file_format, results[0].run_id)
    except Timeout as error:
        raise InputError(f"Another export is writing to {directory}. Wait for it to finish.") from error
    except OSError as error:
        is_invalid_path = isinstance(error, FileExistsError | NotADirectoryError | PermissionError)
        error_class = InputError if is_invalid_path else SsnmError
        raise error_class(
            f"Cannot write to the directory {directory}: {error.strerror}. Check --to and the free disk space."
        ) from error
    return {result.name: str(directory / file_name) for file_name, result in results_by_file.items()}


def _has_previous_rows(directory: Path, result_name: str) -> bool:
    """Return whether the previous export to `directory` has a file of `result_name` with at least one row."""
    paths = [directory / name for name in _read_manifest(directory) if Path(name).stem == result_name]
    for path in filter(Path.exists, paths):
        part_files = path.glob("part-*") if path.is_dir() else [path]
        if any(_has_rows(part_file, path.suffix) for part_file in part_files):
            return True
    return False


def _has_rows(path: Path, extension: str) -> bool:
    if extension == ".parquet":
        return local_files.has_parquet_rows(path)
    header_line_count = 1 if extension == ".csv" else 0
    with path.open("rb") as file:
        return any(islice(file, header_line_count, None))


def _replace_files(
    directory: Path, results_by_file: Mapping[str, ExportedResult], file_format: str, run_id: str
) -> None:
    previous_names, new_names = _read_manifest(directory), set(results_by_file)
    for name in sorted(new_names - previous_names):
        if (directory / name).exists():
            raise _create_external_file_error(directory / name)
    with open_staging_directory(directory, STAGING_DIRECTORY) as staging_directory:
        for name, result in results_by_file.items():
            with result.workspace.track_step(result.name):
                query = render_file_query(result, file_format)
                result.workspace.engine.write_files(query, staging_directory / name, ENGINE_FORMATS[file_format])
        # If the process is killed during the renames, the next export must recognize the files of both runs.
        write_text_atomically(
            directory / MANIFEST_FILE, _format_manifest(None, previous_names | new_names), staging_directory
        )
        install_entries(staging_directory, new_names, previous_names)
        write_text_atomically(directory / MANIFEST_FILE, _format_manifest(run_id, new_names), staging_directory)


def _read_manifest(directory: Path) -> set[str]:
    """Return the file names of the previous export to `directory`. Raise InputError if the manifest is external."""
    path = directory / MANIFEST_FILE
    if not path.exists():
        return set()
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["comment"] == MANAGED_COMMENT:
            return set(filter(RESULT_FILE_PATTERN.fullmatch, manifest["files"]))
    except (ValueError, LookupError, TypeError) as error:
        raise _create_external_file_error(path) from error
    raise _create_external_file_error(path)


def _format_manifest(run_id: str | None, file_names: Iterable[str]) -> str:
    return json.dumps({"comment": MANAGED_COMMENT, "run_id": run_id, "files": sorted(file_names)}, indent=2)


def _create_external_file_error(path: Path) -> InputError:
    return InputError(f"{path} was not written by an export, so it will not be replaced. Choose another directory.")
