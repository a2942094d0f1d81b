"""Literals, identifiers, paths and file options in Spark's syntax."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from ssnm_sql.engines.data import FileSet
from ssnm_sql.templating import dialect

# By file format: the text after USING in a statement that writes files.
WRITER_CLAUSES = {
    "parquet": "parquet",
    "csv": """csv options (header true, escape '"', ignoreLeadingWhiteSpace false, ignoreTrailingWhiteSpace false)""",
    "lines": "text",
}


def format_literal(value: str) -> str:
    """Return `value` as a string literal that Spark's variable substitution does not change."""
    return dialect.format_string_literal(value, dialect.SPARK).replace("${", "\\u0024{")


def quote_identifier(name: str) -> str:
    """Return `name` as a quoted identifier."""
    return dialect.build_identifier(name).sql(dialect.SPARK)


def get_data_source(file_format: str) -> str:
    """Return the name of Spark's data source for `file_format`."""
    return "text" if file_format == "lines" else file_format


def to_uri(path: str) -> str:
    """Return an absolute local `path` as a file URI without percent-encoding, which Hadoop does not decode."""
    return unquote(Path(path).as_uri()) if Path(path).is_absolute() else path


def escape_glob(path: str) -> str:
    """Return `path` with Hadoop's glob characters escaped."""
    return re.sub(r"([\\*?\[\]{},])", r"\\\1", path)


def build_glob(root: str, paths: Sequence[str]) -> str:
    """Return one Hadoop glob that matches exactly `paths`, which are all under `root`."""
    if len(paths) == 1:
        return escape_glob(to_uri(paths[0]))
    relative_paths = ",".join(escape_glob(path.removeprefix(root).lstrip("/")) for path in paths)
    return f"{escape_glob(to_uri(root))}/{{{relative_paths}}}"


def list_encoded_partitions(files: FileSet) -> list[str]:
    """Return the partition columns of `files` whose directory names contain percent-encoded UTF-8.

    DuckDB and Arrow write such names, and Spark decodes them as Latin-1.
    """

    def is_encoded(column: str) -> bool:
        values = "".join(re.findall(f"/{re.escape(column)}=([^/]*)", "/".join(files.paths)))
        return values.isascii() and bool(re.search("(?i)%[C-F][0-9A-F]%[89AB]", values))

    return [column for column in files.partitions if is_encoded(column)]


def build_utf8_projection(column: str) -> str:
    """Return a select-list item that reinterprets the Latin-1 text of `column` as UTF-8."""
    return f"decode(encode({quote_identifier(column)}, 'ISO-8859-1'), 'UTF-8') as {quote_identifier(column)}"


def build_reader_options(files: FileSet) -> dict[str, str]:
    """Return the data source options that read `files`."""
    options = {"path": build_glob(files.root, files.paths)}
    if files.partitions:
        options["basePath"] = to_uri(files.root)
    if files.format == "parquet":
        options["mergeSchema"] = str(len(files.paths) > 1)
    elif files.format == "json":
        options["mode"] = "FAILFAST"
    elif files.format == "csv":
        options |= _build_csv_options(files)
    return options


def _build_csv_options(files: FileSet) -> dict[str, str]:
    text_format = files.text_format
    options = {
        "sep": text_format.delimiter.replace("\\", "\\\\"),
        "quote": text_format.quote,
        "escape": text_format.escape if text_format.quote else "",
        "unescapedQuoteHandling": "RAISE_ERROR",
        "ignoreLeadingWhiteSpace": str(text_format.delimiter != " "),
        "encoding": files.encoding,
    }
    if text_format.quote or files.encoding == "utf-16":
        # Without multiLine, Spark splits lines before it parses quotes or decodes text. With it, Spark accepts only
        # one line separator, so the CR of a CRLF remains in the last field and is trimmed as padding later.
        options |= {"multiLine": "true", "lineSep": "\n"}
    return options
