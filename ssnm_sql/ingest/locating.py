"""Resolves a path, directory, glob or URI to a list of data files, and records every file that is skipped."""

import glob
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.request import url2pathname

from ssnm_sql.engines.base import Engine
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.compression import DECOMPRESSORS, get_decompressed_suffix
from ssnm_sql.ingest.workbooks import WORKBOOK_SUFFIXES

FileFormat = Literal["parquet", "csv", "json"]

# Sampling a remote file costs a Spark job. The templates detect a reordered header in the unsampled files.
MAX_REMOTE_SAMPLES = 20
FORMATS_BY_SUFFIX: dict[str, FileFormat] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".inter", *WORKBOOK_SUFFIXES), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
UNSUPPORTED_SUFFIXES = (".zst", ".7z", ".tar", ".tgz", ".orc", ".avro", ".duckdb")
# Hidden files, documentation, checksums, backups and incomplete downloads.
NON_DATA_NAME = re.compile(
    r"([_.][^=]*|~\$.*|readme.*|(licen[cs]e|(check|md5|sha\d+)sums?|manifest)(\.txt)?|thumbs\.db|desktop\.ini"
    r"|.*(~|\$folder\$)"
    r"|.*\.(md5|sha\d*|crc|sig|asc|part|partial|filepart|crdownload|_copying_|tmp|bak|lock|done|md|pdf))",
    re.IGNORECASE,
)
# The transaction logs of Delta and Hudi, whose data files may contain deleted rows.
TRANSACTION_LOG_NAMES = ("_delta_log", ".hoodie")
PARTITION_DIRECTORY = re.compile(r"/([^/=]+)=([^/]*)(?=/)")


@dataclass(frozen=True)
class FileListing:
    """The data files of a source."""

    root: str
    # With forward slashes on every operating system.
    paths: Sequence[str]
    format: FileFormat
    # The names of the partition columns.
    partitions: Sequence[str]
    is_local: bool
    # The paths of the empty and non-data files, relative to `root`.
    skipped: Sequence[str] = ()
    # Whether a _SUCCESS file marks the export as complete.
    has_success_marker: bool = False

    @property
    def sampled_paths(self) -> Sequence[str]:
        """The files whose layout is detected: all local files, or evenly spaced remote files."""
        return self.paths if self.is_local else self.paths[:: math.ceil(len(self.paths) / MAX_REMOTE_SAMPLES)]


@dataclass(frozen=True)
class _FileSystem:
    """The local file system, or a remote one that `engine` accesses."""

    engine: Engine
    is_local: bool

    def has_entry(self, directories: Sequence[str], pattern: str) -> bool:
        """Return whether any of `directories` has an entry that matches the glob `pattern`."""
        if self.is_local:
            return any(next(Path(directory).glob(pattern), None) for directory in directories)
        if not directories:
            return False
        return self.engine.sources.has_entry(_find_common_directory(sorted(directories)), directories, pattern)


def find_files(location: str, engine: Engine, *, may_be_empty: bool = False) -> FileListing | None:
    """Return the data files at `location`, or None if it does not exist and could be a table name.

    `engine` lists remote locations. With `may_be_empty`, empty files and a location without data are accepted.
    """
    path = url2pathname(re.sub("^file:(//localhost)?/+", "/", location)) if location.startswith("file:") else location
    local_matches = [] if "://" in path else _find_local_matches(path)
    if local_matches:
        sizes = _list_local_sizes(local_matches)
    elif _is_path_like(location):
        sizes = engine.sources.list_files(path)
        if not sizes:
            raise InputError(f"No such file or directory: {location}. Check the path.")
    else:
        return None
    is_local = bool(local_matches)
    file_system = _FileSystem(engine, is_local)

    is_single_file = len(sizes) == 1 and _get_name(next(iter(sizes))) == _get_name(Path(path).as_posix())
    non_data_paths = [
        file
        for file, size in sizes.items()
        if size is None or (not is_single_file and NON_DATA_NAME.fullmatch(_get_name(file)))
    ]
    empty_paths = sorted(file for file in sizes.keys() - non_data_paths if not sizes[file])
    paths = sorted(sizes.keys() - {*non_data_paths, *empty_paths})
    if not paths:
        if may_be_empty:
            return FileListing(path, [], "csv", (), is_local)
        note = f" Non-data files such as {_get_name(non_data_paths[0])} are skipped." if non_data_paths else ""
        raise InputError(f"{location} is empty: it has no rows.{note} Check the export that produced it.")

    # The root is above all partition directories, so that a source with a single partition still has its column.
    root = _find_common_directory(paths)
    while "=" in _get_name(root) and not is_single_file and _get_name(root) != Path(path).absolute().name:
        root = _list_parents(root)[0]
    _reject_versioned_table(location, root, paths, file_system)
    if not may_be_empty:
        _validate_empty_files(empty_paths, root, file_system)
    formats = {_detect_format(file, is_local) for file in paths}
    if len(formats) > 1:
        raise InputError(f"{location} mixes {' and '.join(sorted(formats))} files. Select one format with a glob.")
    partitionings = {tuple(name for name, _ in PARTITION_DIRECTORY.findall(file.removeprefix(root))) for file in paths}
    if len(partitionings) > 1:
        raise InputError(f"The files in {location} have different partition columns. Select files with a glob.")
    has_success_marker = len(paths) > 1 and any(
        file_system.has_entry([directory], "_SUCCESS") for directory in {root, _list_parents(paths[0])[0]}
    )
    skipped = sorted(file.removeprefix(f"{root}/") for file in (*non_data_paths, *empty_paths))
    return FileListing(root, paths, formats.pop(), partitionings.pop(), is_local, skipped, has_success_marker)


def _is_path_like(location: str) -> bool:
    suffix = PurePosixPath(location.lower()).suffix
    return bool(re.search(r"[/\\*]", location)) or suffix in FORMATS_BY_SUFFIX or suffix in DECOMPRESSORS


def _reject_versioned_table(location: str, root: str, paths: Sequence[str], file_system: _FileSystem) -> None:
    """Raise InputError if a directory above any of `paths` belongs to a Delta, Hudi or Iceberg table."""
    ancestors = [root, *_list_parents(root)]
    unpartitioned_parents = {parent for path in paths for parent in _list_parents(path) if "=" not in _get_name(parent)}
    subdirectories = sorted(unpartitioned_parents - set(ancestors))
    for directories in (subdirectories, *([ancestor] for ancestor in ancestors)):
        iceberg_roots = [
            _list_parents(directory)[0] for directory in directories if _get_name(directory) in ("data", "metadata")
        ]
        has_log = any(file_system.has_entry(directories, name) for name in TRANSACTION_LOG_NAMES)
        if has_log or file_system.has_entry(iceberg_roots, "metadata/*.metadata.json"):
            raise InputError(
                f"{location} has files of a versioned table (Delta, Hudi or Iceberg), which may contain deleted rows. "
                "Read the table by its name in the warehouse."
            )


def _validate_empty_files(empty_paths: Sequence[str], root: str, file_system: _FileSystem) -> None:
    """Raise InputError unless each of `empty_paths` has a _SUCCESS file in a parent directory, up to `root`."""
    ancestors = _list_parents(root)
    one_path_per_directory = {_list_parents(path)[0]: path for path in empty_paths}.values()
    for path in one_path_per_directory:
        if not file_system.has_entry([parent for parent in _list_parents(path) if parent not in ancestors], "_SUCCESS"):
            raise InputError(
                f"{path} is empty, and no _SUCCESS file marks its export as complete. Replace or remove the file."
            )


def _find_local_matches(location: str) -> list[Path]:
    """Return `location` if it exists, and else its matches as a glob."""
    path = Path(location).expanduser().absolute()
    try:
        matches = [path] if path.exists() else map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
        return [match.resolve() if ".." in match.parts else match for match in matches]
    except OSError:
        return []


def _list_local_sizes(matches: Sequence[Path]) -> Mapping[str, int | None]:
    """Return the size of each file under `matches`, following symbolic links.

    The size is None for a non-data entry, and for an entry that was already visited through another path.
    """
    first_paths_by_target: dict[Path, Path] = {}

    def walk_path(path: Path, *, is_explicit: bool) -> Iterator[tuple[str, int | None]]:
        is_non_data = not is_explicit and NON_DATA_NAME.fullmatch(path.name)
        if is_non_data or first_paths_by_target.setdefault(path.resolve(), path) != path:
            yield path.as_posix(), None
        elif path.is_dir():
            for entry in sorted(path.iterdir(), key=lambda entry: (entry.is_symlink(), entry)):
                yield from walk_path(entry, is_explicit=False)
        else:
            yield path.as_posix(), path.stat().st_size

    try:
        return dict(entry for match in matches for entry in walk_path(match, is_explicit=len(matches) == 1))
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot read a file or link of the input: {error}. Restore or remove it.") from error


def _get_name(path: str) -> str:
    return path.rpartition("/")[2]


def _list_parents(path: str) -> list[str]:
    """Return the parent directories of `path`, from the nearest to a URI's host or the top-level directory."""
    parents = [path[: slash.start()] for slash in re.finditer("(?<=[^/:])/", path)]
    return parents[::-1] or [path.rpartition("/")[0] + "/"]


def _find_common_directory(sorted_paths: Sequence[str]) -> str:
    return next((parent for parent in _list_parents(sorted_paths[0]) if sorted_paths[-1].startswith(f"{parent}/")), "")


def _detect_format(path: str, is_local: bool) -> FileFormat:
    outer_suffix = PurePosixPath(path).suffix
    is_container = outer_suffix.lower() in (*DECOMPRESSORS, *WORKBOOK_SUFFIXES)
    if not is_local and is_container and outer_suffix not in (".gz", ".bz2"):
        raise InputError(f"Spark cannot decompress {path}. Copy it to this machine.")
    suffix = get_decompressed_suffix(path)
    is_compressed_parquet = suffix != outer_suffix.lower() and FORMATS_BY_SUFFIX.get(suffix) == "parquet"
    if suffix in UNSUPPORTED_SUFFIXES or is_compressed_parquet:
        raise InputError(f"Cannot read {path}. Decompress it, or save the data as CSV, JSON or Parquet.")
    if not outer_suffix and is_local:
        # Hive's Parquet files have names without a suffix, such as 000000_0.
        with Path(path).open("rb") as file:
            return "parquet" if file.read(4) == b"PAR1" else "csv"
    return FORMATS_BY_SUFFIX.get(suffix, "csv")
