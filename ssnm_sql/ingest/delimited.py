"""Detects the delimiter, header and columns of a delimited text file from its first lines."""

import csv
import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.engines.data import TextFormat
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.columns import RequestedColumns, assign_roles_by_name
from ssnm_sql.ingest.decoding import MAX_LINE_LENGTH
from ssnm_sql.ingest.positions import DATE, NUMBER, Fields, assign_roles_by_position, get_column_fields
from ssnm_sql.templating.dialect import build_exact_pattern

# In order of priority.
DELIMITERS = ("\x01", "::", "\t", ";", "|", ",", " ")
DELIMITER_ALIASES = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "\\001": "\x01",
}
# The characters that are trimmed from both ends of a field.
PADDING = " \t\n\r\u00a0\ufeff"
MAX_TITLE_ROWS = 30


@dataclass(frozen=True)
class TextOptions:
    """The options that describe a text file. None means that the value is detected."""

    delimiter: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    quotes: bool | None = None
    backslash_quotes: bool = False
    decimal: str | None = None
    time_format: str | None = None

    @classmethod
    def from_settings(cls, settings: IngestOptions) -> "TextOptions":
        """Return the text options among `settings`."""
        return cls(**{option.name: getattr(settings, option.name) for option in dataclasses.fields(cls)})


@dataclass(frozen=True)
class Layout:
    """The format, header and columns of a delimited file."""

    text_format: TextFormat
    # The header's fields, or 1-based positions if there is no header.
    column_names: tuple[str, ...]
    # Pairs of a role and a column index. Indexes past `column_names` refer to partition columns.
    role_indexes: tuple[tuple[str, int], ...]
    # The header and any titles above it. They are filtered out by content, because a header may be repeated.
    header_rows: tuple[tuple[str, ...], ...]
    # Unnamed columns that are empty in the sample. A later row with a value in one of them is malformed.
    empty_column_indexes: tuple[int, ...] = ()

    @property
    def has_header(self) -> bool:
        """Whether the column names come from a header row."""
        return self.column_names in self.header_rows

    @property
    def key_column_indexes(self) -> Sequence[int]:
        """The columns that are compared to identify a header row or a blank row."""
        return sorted({0, *(index for _, index in self.role_indexes if index < len(self.column_names))})

    def get_role_names(self, partition_names: Sequence[str]) -> dict[str, str]:
        """Return the column name of each role, which may be one of `partition_names`."""
        names = [*self.column_names, *partition_names]
        return {role: names[index] for role, index in self.role_indexes}

    def build_unclosed_quote_pattern(self, column_index: int, allows_unclosed_quote: bool) -> str:
        """Return a regular expression for a field at `column_index` into which an unclosed quote merged other rows.

        It matches the end of one row followed by the start of a later one, or two complete rows. If the parser
        `allows_unclosed_quote` at the end of a file, one complete row at the end of the field also matches.
        """
        delimiter = build_exact_pattern(self.text_format.delimiter)
        id_indexes = [index for role, index in self.role_indexes if role in ("user", "item")]
        any_field = f"[^\\n{delimiter}]*"
        id_field = f"[^\\n{delimiter} ]{any_field}"
        fields = [id_field if index in id_indexes else any_field for index in range(len(self.column_names))]
        row = delimiter.join(fields)
        row_end = delimiter.join(fields[column_index:])
        row_start = delimiter.join(fields[: column_index + 1])
        alternatives = [f"^{row_end}(\\n{row})*\\n{row_start}$", f"\\n{row}\\n{row}\\n"]
        if allows_unclosed_quote:
            alternatives.append(f"\\n{row}\\n?$")
        return "|".join(alternatives)


def detect_layout(
    lines: Sequence[str],
    requested: RequestedColumns,
    label: str,
    options: TextOptions,
    partition_names: Sequence[str],
    is_first_file: bool,
) -> Layout:
    """Return the layout of the file named `label` from its first `lines` and the explicit `options`.

    A `requested` role may be one of `partition_names`. The header check is stricter if `is_first_file` of a source.
    """
    text_format = _resolve_text_format(lines, requested, label, options)
    rows = parse_rows(lines, text_format)
    if not rows:
        raise build_no_rows_error(label)
    header_index = None if options.header is False else _find_header_index(rows, requested)
    title_count = _count_title_rows(rows) if header_index is None else header_index
    is_header_certain = header_index is not None or bool(options.header)
    has_header = is_header_certain or (options.header is None and _has_text_above_numbers(rows[title_count:]))
    data_start = title_count + has_header
    # Database shells underline their header with dashes.
    if has_header and data_start < len(rows) and set("".join(rows[data_start])) == {"-"}:
        data_start += 1
    data_rows = rows[data_start:]
    empty_indexes = []
    if has_header:
        names = list(rows[title_count])
        try:
            role_indexes = assign_roles_by_name([*names, *partition_names], requested, label)
        except InputError as error:
            if is_header_certain or requested.is_auxiliary:
                raise
            raise InputError(f"{error} If that row is data, pass --no-header.") from None
    else:
        names = [str(index + 1) for index in range(_count_columns(data_rows, text_format.delimiter))]
        role_indexes = assign_roles_by_position(names, data_rows, requested, label, partition_names)
        if options.header is None and not requested.is_auxiliary:
            _reject_ambiguous_first_row(data_rows, label, is_first_file)
        empty_indexes = [
            index
            for index in range(min(len(names), 4))
            if index not in role_indexes.values() and not get_column_fields(data_rows, index)
        ]
    if "item" in role_indexes:
        _reject_item_lists(get_column_fields(data_rows, role_indexes["item"]), label)
    if title_count:
        text_format = replace(text_format, skip=_find_line_index(rows[title_count], lines, text_format))
    header_rows = tuple(map(tuple, rows[:data_start]))
    return Layout(text_format, tuple(names), tuple(role_indexes.items()), header_rows, tuple(empty_indexes))


def build_no_rows_error(label: str) -> InputError:
    """Return the error for a source named `label` that has no rows."""
    return InputError(f"{label} has no rows. Check the export that produced it.")


def parse_rows(lines: Sequence[str], text_format: TextFormat) -> list[Fields]:
    """Return the non-blank rows of the sampled `lines` in `text_format`. They are used only to detect the layout."""
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines)), MAX_LINE_LENGTH))
    # The csv module requires a single character, so a longer delimiter is replaced by a control character.
    delimiter = text_format.delimiter if len(text_format.delimiter) == 1 else "\x1f"
    rows = csv.reader(
        (line.replace(text_format.delimiter, delimiter).strip(" \n") + "\n" for line in lines),
        delimiter=delimiter,
        quotechar=text_format.quote or None,
        escapechar=text_format.escape.strip('"') or None,
        skipinitialspace=True,
    )
    trimmed_rows = ([field.replace(delimiter, text_format.delimiter).strip(PADDING) for field in row] for row in rows)
    return [row for row in trimmed_rows if any(row)]


def _resolve_text_format(
    lines: Sequence[str], requested: RequestedColumns, label: str, options: TextOptions
) -> TextFormat:
    text_format = TextFormat(
        quote="" if options.quotes is False else '"', escape="\\" if options.backslash_quotes else '"'
    )
    if options.delimiter is None:
        delimiter = _detect_delimiter(lines, requested, label, text_format)
    else:
        delimiter = DELIMITER_ALIASES.get(options.delimiter, options.delimiter)
    if not 1 <= len(delimiter.encode()) <= 4 or set(delimiter) & set('"\r\n'):
        raise InputError(f"--delimiter must be a character, '::', 'tab' or 'space', not {delimiter!r}.")
    if requested.is_auxiliary and delimiter in ",;":
        # --no-quotes describes the main input. An auxiliary CSV file needs quotes for its text columns.
        text_format = replace(text_format, quote='"')
    return replace(text_format, delimiter=delimiter)


def _detect_delimiter(lines: Sequence[str], requested: RequestedColumns, label: str, text_format: TextFormat) -> str:
    """Return the delimiter that yields a header of known names, or else the one that splits most rows."""
    sample = "".join(lines)
    rows_by_delimiter = {
        delimiter: parse_rows(lines, replace(text_format, delimiter=delimiter))
        for delimiter in DELIMITERS
        if delimiter in sample or delimiter == "\t"
    }
    splitting_delimiters = [
        delimiter
        for delimiter, rows in rows_by_delimiter.items()
        if rows and sum(len(row) > 1 for row in rows) >= len(rows) / 2
    ]
    # A file with a single column is read as tab-delimited, so that its ids may contain any other delimiter.
    tab_rows = rows_by_delimiter["\t"]
    allows_single_column = len(requested.required) == 1
    if allows_single_column and "\t" not in splitting_delimiters:
        header_index = _find_header_index(tab_rows, requested)
        if header_index is not None and not set(tab_rows[header_index][0]) & set(",;|"):
            return "\t"

    name_counts = {
        delimiter: max(map(requested.count_known_names, rows[:MAX_TITLE_ROWS]), default=0)
        for delimiter, rows in rows_by_delimiter.items()
    }
    for candidates in (
        _exclude_space(splitting_delimiters) or splitting_delimiters,
        _exclude_space(list(rows_by_delimiter)),
    ):
        best = max(candidates, key=name_counts.__getitem__, default=None)
        min_name_count = 1 if allows_single_column and best in splitting_delimiters else 2
        if best and name_counts[best] >= min_name_count:
            return best

    candidates = splitting_delimiters
    if any(delimiter != "," and _has_only_decimal_commas(rows_by_delimiter[delimiter]) for delimiter in candidates):
        candidates = [delimiter for delimiter in candidates if delimiter != ","]
    # Spaces also occur inside fields, and so does punctuation in a file that is delimited by tabs or `::`.
    if len(candidates) > 1 or allows_single_column:
        candidates = _exclude_space(candidates)
    if len(candidates) > 1 and candidates[0] not in ("\x01", "::", "\t"):
        remedy = f"Add a header. {requested.requirement_message}" if requested.is_auxiliary else "Set --delimiter."
        raise InputError(f"The delimiter of {label} could be {' or '.join(map(repr, candidates))}. {remedy}")
    if not candidates and not allows_single_column and tab_rows:
        remedy = (
            requested.requirement_message
            if requested.is_auxiliary
            else "Expected one interaction per row, with a user and an item. If needed, set --delimiter."
        )
        raise InputError(f"{label} appears to have one column, which starts with {tab_rows[0][0][:60]!r}. {remedy}")
    return candidates[0] if candidates else "\t"


def _exclude_space(delimiters: Sequence[str]) -> list[str]:
    return [delimiter for delimiter in delimiters if delimiter != " "]


def _has_only_decimal_commas(rows: Sequence[Fields]) -> bool:
    """Return whether every comma in `rows` is inside a number, after the two id columns."""
    return all(
        index >= 2 and NUMBER.fullmatch(field)
        for row in rows
        if len(row) > 1
        for index, field in enumerate(row)
        if "," in field
    )


def _find_header_index(rows: Sequence[Fields], requested: RequestedColumns) -> int | None:
    """Return the index of the first leading row with the most known column names, or None if there is no header."""
    name_counts = [
        0 if any(NUMBER.fullmatch(field) for field in row[:2]) else requested.count_known_names(row)
        for row in rows[:MAX_TITLE_ROWS]
    ]
    max_name_count = max(name_counts, default=0)
    if max_name_count == 0:
        return None
    index = name_counts.index(max_name_count)
    if max_name_count >= 2:
        return index
    # A single known name below a data row is more likely an id, such as an item named "book".
    follows_titles = index <= _count_title_rows(rows) or all(len(row) == 1 and " " in row[0] for row in rows[:index])
    return index if follows_titles else None


def _count_title_rows(rows: Sequence[Fields]) -> int:
    """Count the leading rows that are comments, or a single text field above a table with several columns."""
    has_several_columns = any(len(row) > 1 for row in rows)
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        is_comment = row[0].startswith(("# ", "sep=")) or row[0] == "#"
        is_single_text = not any(row[1:]) and not NUMBER.fullmatch(row[0]) and (len(row) == 1 or " " in row[0])
        if not (is_comment or (has_several_columns and is_single_text)):
            return index
    return 0


def _count_columns(rows: Sequence[Fields], delimiter: str) -> int:
    """Return the column count of a file without a header. A surplus comma may be a decimal separator."""
    max_length = max(map(len, rows))
    if delimiter != "," and max_length <= 4:
        return max_length
    return Counter(map(len, rows)).most_common(1)[0][0]


def _find_line_index(row: Fields, lines: Sequence[str], text_format: TextFormat) -> int:
    return next((index for index, line in enumerate(lines) if parse_rows([line], text_format) == [row]), 0)


def _has_digit(text: str) -> bool:
    return re.search(r"\d", text) is not None


def _has_text_above_numbers(rows: Sequence[Fields]) -> bool:
    """Return whether the first of `rows` is text, above a column of numbers or of ids that all contain digits."""
    first_row, *other_rows = rows
    if any(NUMBER.fullmatch(field) or DATE.fullmatch(field) for field in first_row):
        return False
    for index, field in enumerate(first_row):
        values = get_column_fields(other_rows, index)
        if not field or not values:
            continue
        has_digits_only_below = len(first_row) > 1 and not _has_digit(field) and all(map(_has_digit, values))
        if has_digits_only_below or all(map(NUMBER.fullmatch, values)):
            return True
    return False


def _reject_ambiguous_first_row(rows: Sequence[Fields], label: str, is_first_file: bool) -> None:
    if _is_column_number_row(rows[0]) or (is_first_file and _has_probable_header(rows)):
        raise InputError(
            f"The first row of {label} could be data or a header of names or column numbers: "
            f"{', '.join(rows[0])[:200]}. Pass --no-header, or --header with --user-col and --item-col."
        )


def _is_column_number_row(row: Fields) -> bool:
    """Return whether `row` is the header that pandas writes for unnamed columns, with or without its index."""
    numbers = row if row[0] else row[1:]
    return len(row) > 2 and list(numbers) == [str(index) for index in range(len(numbers))]


def _has_probable_header(rows: Sequence[Fields]) -> bool:
    """Return whether `rows` start with unique words above repeated ids, as with a header in another language."""
    first_row, *other_rows = rows
    id_counts = Counter(field for row in rows for field in row[:2])
    is_unique = all(id_counts[field] == 1 and not _has_digit(field) for field in first_row[:2])
    repeating_row_count = sum(any(id_counts[field] > 1 for field in row[:2]) for row in other_rows)
    return is_unique and len(other_rows) > 2 and repeating_row_count >= 0.9 * len(other_rows)


def _reject_item_lists(item_ids: Fields, label: str) -> None:
    if all(re.fullmatch(r"\[.*\]", item_id) for item_id in item_ids) and any("," in item_id for item_id in item_ids):
        raise InputError(
            f"The item column of {label} contains lists, such as {item_ids[0][:60]}. Expected one item per row."
        )
