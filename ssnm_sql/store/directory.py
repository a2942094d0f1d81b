"""The layout of an --output directory, and the installation of a committed run in it."""

import re
from collections.abc import Iterable
from pathlib import Path

from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.staging import install_entries

RECORD_FILE = "run.json"
# The subdirectory of the private tables.
MODEL_DIRECTORY = "model"
ENTRY_NAME = re.compile(rf"\w+\.(parquet|csv)|{MODEL_DIRECTORY}")


def get_public_path(name: str, file_format: str) -> str:
    """Return the relative path of the public result `name` in `file_format`."""
    return f"{name.removeprefix('fresh_')}.{file_format}"


def get_model_path(name: str) -> str:
    """Return the relative path of the table `name` in the model directory."""
    return f"{MODEL_DIRECTORY}/{name}.parquet"


def read_record(directory: Path) -> RunRecord | None:
    """Return the record in `directory`, or None without run.json. Raise ValueError if run.json is not a record."""
    path = directory / RECORD_FILE
    return RunRecord.from_json(path.read_text(encoding="utf-8")) if path.exists() else None


def get_entry_names(relative_paths: Iterable[str]) -> set[str]:
    """Return the top-level names of `relative_paths`, without any that a run cannot write, as in an edited run.json."""
    names = {path.partition("/")[0] for path in relative_paths}
    return {name for name in names if ENTRY_NAME.fullmatch(name)}


def read_file_sizes(directory: Path, entry_names: Iterable[str]) -> dict[str, int]:
    """Return the size in bytes of each file in or under `entry_names`, by its path relative to `directory`."""
    sizes = {}
    for name in sorted(entry_names):
        for path in (directory / name, *(directory / name).rglob("*")):
            if path.is_file():
                sizes[path.relative_to(directory).as_posix()] = path.stat().st_size
    return sizes


def install_committed_run(staging_directory: Path) -> None:
    """Move the run in `staging_directory` to the parent directory, if it is committed. This is idempotent."""
    new_record = read_record(staging_directory)
    if new_record is None:
        return
    old_record = read_record(staging_directory.parent)
    new_names = get_entry_names(new_record.files)
    old_names = get_entry_names(old_record.files if old_record else ())
    install_entries(staging_directory, new_names, new_names | old_names)
    (staging_directory / RECORD_FILE).replace(staging_directory.parent / RECORD_FILE)
