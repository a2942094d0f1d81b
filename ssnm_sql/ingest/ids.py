"""Normalizes and validates whole id columns: placeholder users, zero fractions such as `7.0`, and the encoding."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ssnm_sql.engines.data import Column
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.decoding import SINGLE_ENCODING_ADVICE, is_misdecoded, resolve_codec
from ssnm_sql.ingest.parsed_input import ParsedInput
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.ingest.row_status import STATUS_CODES, RowCounts
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

ID_ROLES = ("user", "item")
# A user's row count is disproportionate from this share of all rows and this multiple of the mean per user.
MIN_DISPROPORTIONATE_SHARE = 0.05
MIN_DISPROPORTIONATE_RATIO = 10
# Within one file, a few pairs such as 7 and 7.0 may be versions of a product.
MAX_SINGLE_FILE_DUPLICATE_COUNT = 2


@dataclass(frozen=True)
class IdStatistics:
    """The row of id_statistics.sql. Ids are text, and are None if the input has none."""

    user_count: int
    # Users whose id is text that ends in `.0`.
    zero_fraction_user_count: int
    # The user with the most rows, and that user's share of all rows that have a user.
    top_user_id: str | None
    top_user_share: float
    min_user_id: str | None
    min_item_id: str | None

    @property
    def has_disproportionate_user(self) -> bool:
        """Whether one user has far more rows than the others."""
        if not self.user_count:
            return False
        return self.top_user_share >= max(MIN_DISPROPORTIONATE_SHARE, MIN_DISPROPORTIONATE_RATIO / self.user_count)

    @property
    def zero_placeholder_id(self) -> str | None:
        """The user id 0 as it is written, if its row count shows that it is a placeholder.

        Unlike `guest`, 0 is a valid id in many data sets.
        """
        is_zero = re.fullmatch(r"0+(\.0+)?", self.top_user_id or "")
        return self.top_user_id if is_zero and self.has_disproportionate_user else None


@dataclass(frozen=True)
class NormalizedInput:
    """The input after id normalization."""

    parsed: ParsedInput
    counts: RowCounts
    # None if the engine reads no rows, as under `render`.
    id_statistics: IdStatistics | None
    # The user id that was replaced by NULL.
    placeholder_id: str | None = None


def normalize_ids(workspace: Workspace, parsed: ParsedInput, counts: RowCounts) -> NormalizedInput:
    """Remove a placeholder user 0 from `parsed`, and the zero fractions from id columns that have only whole numbers.

    `counts` are the row counts of `parsed`. If ids change, its table is dropped and replaced.
    """
    id_statistics = _fetch_id_statistics(workspace, parsed)
    zero_fraction_counts = {
        "user": id_statistics.zero_fraction_user_count if id_statistics else 0,
        "item": counts.zero_fraction_item_count,
    }
    integer_roles = _find_integer_roles(workspace, parsed, zero_fraction_counts)
    if id_statistics is None:
        return NormalizedInput(_defer_normalization(workspace, parsed), counts, None)
    placeholder_id = id_statistics.zero_placeholder_id
    if not integer_roles and not placeholder_id:
        return NormalizedInput(parsed, counts, id_statistics)
    table = workspace.materialize(_build_normalization_query(parsed, integer_roles, placeholder_id=placeholder_id))
    workspace.drop_table(parsed.table)
    columns = dict(parsed.columns)
    for role in integer_roles:
        if columns[role].kind == "fraction":
            columns[role] = Column(columns[role].name, "integer", "bigint")
    parsed = replace(parsed, table=table, columns=columns)
    id_statistics = _fetch_id_statistics(workspace, parsed)
    return NormalizedInput(parsed, parsed.count_rows(workspace), id_statistics, placeholder_id)


def validate_zero_fractions(workspace: Workspace, normalized: NormalizedInput, label: str, file_count: int) -> None:
    """Raise InputError if `normalized`, read from `file_count` files named `label`, has ids both as 7 and as 7.0."""
    id_statistics, counts = normalized.id_statistics, normalized.counts
    has_mixed_ids = {
        "user": id_statistics is not None and 0 < id_statistics.zero_fraction_user_count < id_statistics.user_count,
        "item": 0 < counts.zero_fraction_item_count < counts.kept_count,
    }
    max_duplicate_count = 0 if file_count > 1 else MAX_SINGLE_FILE_DUPLICATE_COUNT
    for role in ID_ROLES:
        if not has_mixed_ids[role]:
            continue
        row = workspace.fetch_row(
            Query("zero_fraction_duplicates", events=normalized.parsed.select_events(), role=role)
        )
        if row["duplicate_count"] > max_duplicate_count:
            raise InputError(
                f"{label} writes {row['duplicate_count']:,} {role} ids in two ways, as {row['example_id']} and "
                f"{row['example_id']}.0. Use one format. In pandas, the type Int64 keeps ids from becoming decimals."
            )


def validate_id_encoding(workspace: Workspace, id_rows: Rows, source: OpenSource, encoding: str) -> None:
    """Raise InputError if `id_rows`, read from `source` with `encoding`, has ids that are really UTF-8.

    One --encoding applies to all files, and a code page decodes UTF-8 without an error, but into different ids.
    """
    for role, column in source.columns.items():
        if role not in ID_ROLES or column.kind != "text" or resolve_codec(encoding).startswith("utf"):
            continue
        id_range = workspace.fetch_row(Query("non_ascii_id_range", id_rows=id_rows, role=role))
        sample_ids = [sample_id for sample_id in id_range.values() if sample_id]
        if sample_ids and all(is_misdecoded(sample_id, encoding) for sample_id in sample_ids):
            raise InputError(
                f"{source.label} is UTF-8, and read as {encoding} it has ids such as {sample_ids[0]!r:.60}. "
                f"{SINGLE_ENCODING_ADVICE}"
            )


def _fetch_id_statistics(workspace: Workspace, parsed: ParsedInput) -> IdStatistics | None:
    query = Query(
        "id_statistics",
        events=parsed.select_events(),
        parsed_rows=parsed.table,
        codes=STATUS_CODES,
        user_column=parsed.columns["user"],
    )
    row = workspace.fetch_row(query)
    return IdStatistics(**row) if row else None


def _find_integer_roles(
    workspace: Workspace, parsed: ParsedInput, zero_fraction_counts: Mapping[str, int]
) -> list[str]:
    """Return the roles whose ids are all whole numbers, but are floating-point numbers or text such as `7.0`.

    `zero_fraction_counts` has the number of text ids that end in `.0`, by role.
    """
    candidates = {
        role: parsed.columns[role]
        for role in ID_ROLES
        if zero_fraction_counts[role] or parsed.columns[role].kind == "fraction"
    }
    if not candidates:
        return []
    rows = workspace.fetch_rows(Query("whole_number_ids", events=parsed.select_events(), columns=candidates))
    return sorted(row["role"] for row in rows if row["is_whole"])


def _defer_normalization(workspace: Workspace, parsed: ParsedInput) -> ParsedInput:
    """Return `parsed` for a rendered script, which drops `.0` from text ids if its data has only whole numbers."""
    text_columns = {role: parsed.columns[role] for role in ID_ROLES if parsed.columns[role].kind in ("text", "string")}
    if not text_columns:
        return parsed
    whole_number_ids = Query("whole_number_ids", events=parsed.select_events(), columns=text_columns)
    query = _build_normalization_query(parsed, list(text_columns), whole_number_ids=whole_number_ids)
    return replace(parsed, table=workspace.materialize(query))


def _build_normalization_query(
    parsed: ParsedInput,
    integer_roles: Sequence[str],
    *,
    placeholder_id: str | None = None,
    whole_number_ids: Query | None = None,
) -> Query:
    return Query(
        "normalized_rows",
        parsed_rows=parsed.table,
        whole_number_ids=whole_number_ids,
        integer_roles=integer_roles,
        placeholder_id=placeholder_id,
        columns=parsed.columns,
        codes=STATUS_CODES,
    )
