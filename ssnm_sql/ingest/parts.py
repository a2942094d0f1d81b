"""The description of an open source that the templates in sql/support/reading/ select from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from ssnm_sql.engines.data import Column
from ssnm_sql.ingest.delimited import PADDING, Layout


@dataclass(frozen=True)
class SourcePart:
    """The rows of a source that share one layout or schema."""

    relation: exp.Table
    # The expressions that select a field from `relation`.
    fields_by_role: Mapping[str, exp.Expr]
    fields_by_name: Mapping[str, exp.Expr]
    # Set for delimited text, whose relation has the columns field_1, field_2 and so on.
    layout: Layout | None = None
    # Whether a quoted field may contain a line break.
    may_span_lines: bool = False
    # The --where condition, bound to the columns of `relation`.
    condition: exp.Expr | None = None


@dataclass(frozen=True)
class OpenSource:
    """A source whose parts can be queried."""

    # The name of the source in messages.
    label: str
    parts: Sequence[SourcePart]
    # The column of each role.
    columns: Mapping[str, Column]
    all_columns: Sequence[Column]
    # Whether the engine parses the original text files instead of decoded and validated copies.
    reads_original_files: bool = False
    padding = PADDING

    @property
    def has_semicolons(self) -> bool:
        """Whether any part is delimited by semicolons, which suggests a decimal comma."""
        return any(part.layout and part.layout.text_format.delimiter == ";" for part in self.parts)
