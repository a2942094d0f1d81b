"""Reads Mahout's text inputs: from files to lines, and from parsed lines to interactions."""

import logging
import os
import re
from dataclasses import dataclass

from ssnm_sql.engines.data import Column, FileSet
from ssnm_sql.errors import InputError, UnreadableDataError
from ssnm_sql.ingest.delimited import PADDING
from ssnm_sql.ingest.events import Events
from ssnm_sql.mahout.file_listing import FileLister
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.keys import Keys
from ssnm_sql.model.merging import merge_events
from ssnm_sql.run_statistics import ReadStatistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

log = logging.getLogger("ssnm_sql")

# A comma that is not inside the braces of a glob.
LOCATION_SEPARATOR = re.compile(r",(?![^{]*\})")


@dataclass(frozen=True)
class ParsedLines:
    """The rows that were parsed from an input, and its number of lines."""

    rows: Rows
    line_count: int


def open_text(workspace: Workspace, locations: str, list_files: FileLister) -> Query:
    """Return the lines of the files that `list_files` finds at the comma-separated `locations`, in `workspace`.

    If `locations` is an existing path, a comma in it is part of the name.
    """
    split_locations = [locations] if os.path.lexists(locations) else LOCATION_SEPARATOR.split(locations)
    file_views = []
    for location in filter(None, dict.fromkeys(split_locations)):
        try:
            root, paths = list_files(location, workspace.engine)
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}. Restore or remove it.") from error
        if paths:
            files = FileSet("lines", root, paths, columns=["line"])
            file_views.append(workspace.engine.sources.open_files(workspace.create_unique_name("text"), files).name)
    return Query("mahout_text_lines", file_views=file_views, padding=PADDING)


def materialize_lines(
    workspace: Workspace, query: Query, location: str, expected_format: str, *, skip_invalid: bool = False
) -> ParsedLines:
    """Execute `query` in `workspace`. It parses the lines of `location`, and sets `invalid_line` where it cannot.

    Invalid lines raise an InputError that includes `expected_format`. With `skip_invalid` they only log a warning,
    unless every line is invalid.
    """
    try:
        rows = workspace.materialize(query)
    except UnreadableDataError as error:
        raise InputError(
            f"Cannot read {location} as UTF-8 text. SequenceFiles are not supported. {error.reason}"
        ) from error
    summary = workspace.fetch_row(Query("mahout_line_counts", parsed_lines=rows))
    if invalid_count := summary["invalid_line_count"]:
        example = summary["invalid_line_example"][:80]
        message = f"{invalid_count:,} lines of {location} cannot be parsed, such as {example!r}."
        if not skip_invalid or invalid_count == summary["line_count"]:
            raise InputError(f"{message} {expected_format} For other formats, use `ssnm-sql run`.")
        log.warning("%s They are skipped.", message)
    return ParsedLines(rows, summary["line_count"])


def build_interactions(
    workspace: Workspace, rows: Rows, keys: Keys, *, label: str, row_count: int, id_type: str
) -> Interactions:
    """Merge the `row_count` `rows` of the input `label` in `workspace`, keeping each pair's maximum value.

    `keys` maps the ids, whose SQL type is `id_type`, to keys.
    """
    columns = {role: Column.from_engine_type(role, id_type) for role in ("user", "item")}
    return merge_events(workspace, Events(rows, label, columns, ReadStatistics(rows_kept=row_count), "max"), keys)
