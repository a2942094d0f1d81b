"""Decodes local text files, and copies them as the uncompressed UTF-8 that DuckDB's parser requires."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from ssnm_sql.engines.data import TextFormat
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.compression import open_decompressed, translate_read_errors, validate_decompressed_size

SAMPLE_LINE_COUNT = 300
MAX_LINE_LENGTH = 2_000_000
CHUNK_SIZE = 2**18
ENCODING_ADVICE = "Set --encoding, for example to cp1252 or utf-16, or save the file as UTF-8."
SINGLE_ENCODING_ADVICE = "--encoding applies to every file, so save them all in one encoding."
ADVICE_BY_MAGIC_BYTES = {
    b"\x1f\x8b": "It appears to be gzipped, so its name must end in .gz.",
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "It appears to be UTF-16. Pass --encoding utf-16."),
}
# Appended to each copy. It parses as a blank row, or fails if a quote is still open. Without it, DuckDB would
# silently drop everything after an unclosed quote.
SENTINEL_ROW = '\n"\u00a0"\n'.encode()
BYTES_EXCEPT_QUOTE_AND_NEWLINE = bytes(set(range(256)) - set(b'"\n'))


def resolve_codec(encoding: str) -> str:
    """Return the canonical name of the text codec `encoding`, without a `-sig` suffix."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8, cp1252, latin-1 or utf-16.") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def is_misdecoded(text: str, encoding: str) -> bool:
    """Return whether `text` results from decoding non-ASCII UTF-8 bytes with the single-byte `encoding`."""
    encoded = text.encode(encoding, "replace")
    return len(encoded) == len(text) and "\ufffd" not in encoded.decode("utf-8", "replace") and not encoded.isascii()


def read_sample_lines(path: str, codec: str) -> list[str]:
    """Return the first SAMPLE_LINE_COUNT lines of the file at `path`, decoded with `codec`."""
    with _open_text(path, codec) as file:
        lines = list(islice(iter(lambda: _read_line(file, path), ""), SAMPLE_LINE_COUNT))
    if lines and lines[0][:3].encode(codec, "replace") == codecs.BOM_UTF8:
        raise InputError(f"{path} is marked as UTF-8, not {codec}. {SINGLE_ENCODING_ADVICE}")
    return lines


def read_first_character(path: str, codec: str) -> str:
    """Return the first non-whitespace character of the file at `path`, decoded with `codec`."""
    with _open_text(path, codec) as file:
        return file.read(CHUNK_SIZE).lstrip()[:1]


def copy_as_utf8(path: str, codec: str, output_path: Path, text_format: TextFormat | None, column_count: int) -> bool:
    """Decode the file at `path` with `codec` and write it to `output_path` as UTF-8.

    The file has `column_count` columns in `text_format`, or is JSON if that is None.
    Return whether a quoted field may span lines.
    """
    has_multiline_field = False
    with _open_text(path, codec) as file, output_path.open("wb") as output:
        while chunk := file.read(CHUNK_SIZE):
            if text_format:
                chunk += _read_line(file, path)
                if text_format.delimiter == " ":
                    chunk = _collapse_spaces(chunk)
                unterminated_line = chunk[chunk.rfind("\n") + 1 :]
                chunk += _build_truncation_marker(unterminated_line, text_format.delimiter, column_count)
            encoded = chunk.encode()
            if text_format and text_format.quote and text_format.quote in chunk:
                _reject_misplaced_quotes(chunk, text_format.delimiter, path, codec)
                has_multiline_field |= _has_line_with_unpaired_quote(encoded)
            output.write(encoded)
            validate_decompressed_size(path, output.tell())
        if text_format and text_format.quote:
            output.write(SENTINEL_ROW)
    return has_multiline_field


def build_quote_error(path: str, codec: str, line: str) -> InputError:
    """Return the error for an invalid quote in `line` of the file at `path`, whose encoding is `codec`."""
    option = "--backslash-quotes" if '\\"' in line else "--no-quotes if quotes are literal characters in this file"
    return InputError(
        f"{describe_line(path, codec, line)} has an unclosed or misplaced quote: {line[:200]!r}. "
        f"Fix that row, or pass {option}."
    )


def describe_line(path: str, codec: str, line: str) -> str:
    """Return "Line N of `path`" for the first line that equals `line` when the file is decoded with `codec`.

    The line is looked up by its text because the parser counts rows, which may span several lines.
    """
    with _open_text(path, codec) as file:
        for line_number, candidate in enumerate(file, 1):
            if candidate.strip() == line.strip():
                return f"Line {line_number:,} of {path}"
    return path


@contextmanager
def _open_text(path: str, codec: str) -> Iterator[IO[str]]:
    """Open `path` as text, and convert the read and decoding errors of the block to InputError."""
    encoding = "utf-8-sig" if codec == "utf-8" else codec
    try:
        with translate_read_errors(path), io.TextIOWrapper(open_decompressed(path), encoding) as file:
            yield file
    except UnicodeError as error:
        advice = ADVICE_BY_MAGIC_BYTES.get(getattr(error, "object", b"")[:2], ENCODING_ADVICE)
        raise InputError(f"{path} is not {getattr(error, 'encoding', codec)} text. {advice}") from error


def _read_line(file: IO[str], path: str) -> str:
    line = file.readline(MAX_LINE_LENGTH)
    if len(line) == MAX_LINE_LENGTH:
        raise InputError(f"{path} has a line of over {MAX_LINE_LENGTH:,} characters. Expected one interaction per row.")
    return line


def _has_line_with_unpaired_quote(encoded: bytes) -> bool:
    return b'"' in encoded.translate(None, BYTES_EXCEPT_QUOTE_AND_NEWLINE).replace(b'""', b"")


def _build_truncation_marker(unterminated_line: str, delimiter: str, column_count: int) -> str:
    """Return a suffix that makes `unterminated_line` a malformed row if it has too few fields, and else "".

    A short last line without a line terminator indicates a truncated file. The suffix adds a surplus field.
    """
    delimiter_count = unterminated_line.count(delimiter)
    if 0 < delimiter_count < column_count - 1 and '"' not in unterminated_line:
        return delimiter * (column_count - delimiter_count) + "truncated"
    return ""


def _collapse_spaces(text: str) -> str:
    """Remove the leading and repeated spaces of column-aligned `text`, except inside quotes."""
    is_aligned = "  " in text or "\n " in text or text.startswith(" ")
    return re.sub(r'(?m)("[^"\n]*")|^ +|( ) +', r"\1\2", text) if is_aligned else text


def _reject_misplaced_quotes(text: str, delimiter: str, path: str, codec: str) -> None:
    """Reject `"a" "b"` and a quote after padding, the only cases that DuckDB's strict parser silently misreads."""
    # Substring tests spare most chunks the regular expression. A single character is the fastest to search for.
    substrings = [substring for substring in ('" "', '  "', '"\t"', ',\t"') if substring[1] not in delimiter]
    if not any(substring[1] in text and substring in text for substring in substrings):
        return
    separator = re.escape(delimiter[-1])
    quote_after_padding = rf'(?!{separator})([ \t] +| *\t)"[^"{separator}\n]'
    adjacent_quoted_strings = rf' ?"[^"{separator}\n\\]+" +"'
    if match := re.search(rf"(?m)(^|{separator})({quote_after_padding}|{adjacent_quoted_strings})", text):
        line_start = text.rfind("\n", 0, match.start()) + 1
        raise build_quote_error(path, codec, text[line_start:].partition("\n")[0])
