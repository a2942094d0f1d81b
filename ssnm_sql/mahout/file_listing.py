"""Lists the files that Mahout would read at a location."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from ssnm_sql.engines.base import Engine
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.locating import find_files

# Returns the root directory of a location, and the paths of its nonempty files.
FileLister = Callable[[str, Engine], tuple[str, list[str]]]

HIDDEN_PREFIXES = (".", "_")


def resolve_local_path(location: str) -> Path:
    """Return the absolute path of `location`, which is a path or a `file:` URI."""
    return Path(re.sub("^file:/+", "/", location)).expanduser().resolve()


def list_all_files(location: str, engine: Engine) -> tuple[str, list[str]]:
    """Return the root directory and the text files of `location`. `engine` lists remote locations."""
    # Without a slash, the location could be read as a table name.
    files = find_files(location if "/" in location else f"./{location}", engine, may_be_empty=True)
    if files is None or files.format != "csv":
        raise InputError(f"{location} is not text. Expected lines of ids separated by commas or tabs.")
    return files.root, list(files.paths)


def list_matching_files(
    pattern: re.Pattern[str], location: str, engine: Engine, *, recursive: bool
) -> tuple[str, list[str]]:
    """Return the root directory and the files of `location` whose whole names match `pattern`.

    A `location` that is a file is returned regardless of its name. `recursive` includes subdirectories. `engine` lists
    remote locations.
    """
    local_path = resolve_local_path(location)
    is_local = os.path.lexists(local_path)
    if is_local:
        location_suffix = local_path.as_posix()
        paths = list(_walk_files(local_path, recursive=recursive))
    else:
        # The engine returns full URIs, so only their ends can be compared with the location.
        uri = urlsplit(location)
        location_suffix = uri.path.removeprefix("./").rstrip("/") or uri.netloc
        paths = list(engine.sources.list_files(location))
        if not paths:
            raise InputError(f"No such file or directory: {location}. Check the path.")

    def is_selected(path: str) -> bool:
        directory, _, name = path.rpartition("/")
        is_in_scope = recursive or directory.endswith(location_suffix)
        return is_in_scope and not name.startswith(HIDDEN_PREFIXES) and pattern.fullmatch(name) is not None

    is_single_file = len(paths) == 1 and paths[0].endswith(location_suffix)
    if not is_single_file:
        paths = list(filter(is_selected, paths))
    if not paths:
        raise InputError(
            f"No file name in {location} matches {pattern.pattern}. See --filenamePattern and --recursive."
        )
    root = os.path.commonprefix(paths).rpartition("/")[0]  # noqa: RUF071, since commonpath collapses a URI's slashes
    return root, sorted(path for path in paths if not is_local or Path(path).stat().st_size)


def _walk_files(path: Path, *, recursive: bool) -> Iterator[str]:
    def raise_error(error: OSError) -> NoReturn:
        raise error

    if path.is_file():
        yield path.as_posix()
        return
    for directory, subdirectories, names in os.walk(path, onerror=raise_error, followlinks=True):
        # A partition directory such as _day=1 is not hidden.
        visible_subdirectories = [
            name for name in subdirectories if not name.startswith(HIDDEN_PREFIXES) or "=" in name
        ]
        subdirectories[:] = visible_subdirectories if recursive else []
        yield from (Path(directory, name).as_posix() for name in names)
