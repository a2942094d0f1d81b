"""Opens local files that may be compressed, and limits how far they may expand."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ssnm_sql.errors import InputError

# A file is rejected if its decompressed size exceeds both of these limits.
MAX_COMPRESSION_RATIO = 200
MAX_UNCHECKED_BYTES = 100_000_000
# An encrypted zip file raises RuntimeError.
READ_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def translate_read_errors(path: str, *other_errors: type[Exception]) -> Iterator[None]:
    """Convert I/O errors, decompression errors and `other_errors` to an InputError that names `path`."""
    error_types: tuple[type[Exception], ...] = (*READ_ERRORS, *other_errors)
    try:
        yield
    except error_types as error:
        raise InputError(f"Cannot read {path}: {error}. Check the file and the free space in TMPDIR.") from error


def validate_decompressed_size(path: str, byte_count: int) -> None:
    """Raise InputError if `byte_count` decompressed bytes are too many for the size of the file at `path`."""
    if byte_count > MAX_UNCHECKED_BYTES and byte_count > MAX_COMPRESSION_RATIO * Path(path).stat().st_size:
        raise InputError(
            f"{path} decompresses to over {MAX_COMPRESSION_RATIO} times its size. "
            "If that is expected, decompress it first."
        )


def _get_single_member(path: str) -> zipfile.ZipInfo:
    """Return the only data file of the zip archive at `path`. Hidden files and macOS metadata are ignored."""
    with translate_read_errors(path), zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not re.search(r"(^|/)(\.|__MACOSX)", member.filename)
        ]
    if len(members) != 1:
        raise InputError(f"{path} contains {len(members)} files; expected one. Extract it and pass the data file.")
    validate_decompressed_size(path, members[0].file_size)
    return members[0]


def _open_zip_member(path: str) -> IO[bytes]:
    member = _get_single_member(path)
    # The member keeps the underlying file open after the archive is closed.
    with zipfile.ZipFile(path) as archive:
        return archive.open(member)


DECOMPRESSORS: dict[str, Callable[[str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip_member,
}


def get_decompressed_suffix(path: str) -> str:
    """Return the lower-case suffix that the file at `path` has after decompression."""
    name = PurePosixPath(path.lower())
    if name.suffix == ".zip":
        return PurePosixPath(_get_single_member(path).filename.lower()).suffix
    return PurePosixPath(name.stem).suffix if name.suffix in DECOMPRESSORS else name.suffix


def open_decompressed(path: str) -> IO[bytes]:
    """Open the file at `path` for binary reading, and decompress it if its suffix is in DECOMPRESSORS."""
    open_file = DECOMPRESSORS.get(PurePosixPath(path.lower()).suffix)
    return open_file(path) if open_file else Path(path).open("rb")
