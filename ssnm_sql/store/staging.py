"""Staged writes to a local directory.

A writer creates its entries (files or directories) in a staging directory inside the target directory, so that both
are on one file system, and then installs them by renaming. Readers never see a partially written entry. Locking and
the manifest format belong to the caller. All functions raise OSError.
"""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

STAGING_PREFIX = ".ssnm_"


@contextmanager
def open_staging_directory(target_directory: Path, name: str | None = None) -> Iterator[Path]:
    """Yield an empty staging directory in `target_directory`, which is created if necessary, and remove it on exit.

    Without `name`, the directory has a unique name. With `name`, the leftovers of a crashed writer are removed first,
    so the caller must hold a lock.
    """
    target_directory.mkdir(parents=True, exist_ok=True)
    if name is None:
        staging_directory = Path(mkdtemp(prefix=STAGING_PREFIX, dir=target_directory))
    else:
        staging_directory = target_directory / name
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir()
    try:
        yield staging_directory
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


def write_text_atomically(path: Path, text: str, staging_directory: Path) -> None:
    """Write `text` to a temporary file in `staging_directory`, and rename that file to `path`."""
    draft_path = staging_directory / f"draft_{path.name}"
    draft_path.write_text(text, encoding="utf-8")
    draft_path.replace(path)


def install_entries(staging_directory: Path, new_names: Collection[str], old_names: Collection[str] = ()) -> None:
    """Move the entries `new_names` from `staging_directory` to its parent, and remove the entries `old_names` there.

    A file replaces a file atomically. Any other old entry is first moved into `staging_directory`. A non-empty
    directory is replaced only if it is in `old_names`. Repeating the call after a crash completes the installation.
    """
    for name in sorted({*new_names, *old_names}):
        staged_path, target_path = staging_directory / name, staging_directory.parent / name
        is_new = name in new_names
        if is_new and not staged_path.exists():
            continue  # An interrupted call has already installed this entry.
        is_atomic = is_new and staged_path.is_file() and target_path.is_file()
        if name in old_names and target_path.exists() and not is_atomic:
            target_path.replace(staging_directory / f"old_{name}")
        if is_new:
            staged_path.replace(target_path)
