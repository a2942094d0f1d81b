"""Recognizes the bundled sample. A result computed from it may be replaced by any run."""

import filecmp
from pathlib import Path

from ssnm_sql.templating.query import get_shipped_directory

SAMPLE_DIRECTORY = Path("warehouse", "sample")


def is_sample_file(source: object) -> bool:
    """Return whether `source` is an unmodified file in the sample directory of any clone or installation."""
    if not isinstance(source, str) or "://" in source:
        return False
    path = Path(source).expanduser().resolve()
    bundled_path = get_shipped_directory(str(SAMPLE_DIRECTORY)) / path.name
    return (
        is_in_sample_directory(path)
        and path.is_file()
        and bundled_path.is_file()
        and filecmp.cmp(path, bundled_path, shallow=False)
    )


def is_in_sample_directory(path: Path) -> bool:
    """Return whether the parent of `path` is named warehouse/sample."""
    return path.parent.parts[-2:] == SAMPLE_DIRECTORY.parts
