"""The description of a top-k join that every fast plan receives, and the result that it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.planner.edits import find_unsupported_edit
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# Up to this many pairs, a fast plan costs more than it saves.
MAX_PLAIN_PAIRS = 200_000


@dataclass(frozen=True)
class JoinSide:
    """One side of a join. Its counts may be estimates."""

    rows: Rows
    key: str
    # The columns, other than the key, that the scoring query reads.
    payload_columns: Sequence[str]
    key_count: int
    row_count: int


@dataclass(frozen=True)
class Lookup:
    """A table with one row per `item_key`, which the scoring query joins on the pairs' `pair_key` column."""

    rows: Rows
    pair_key: str


@dataclass(frozen=True)
class TopK:
    """Which candidates each list retains, and the names of their columns."""

    k: int
    score_column: str
    # An integer column, and optionally a double column, that are returned with each candidate.
    detail_column: str
    weight_column: str | None = None
    # Lower scores need not be ranked.
    min_score: float = -1e300
    # Whether a list without any finite score still gets a row, which carries its count of undefined scores.
    keeps_undefined: bool = False


@dataclass(frozen=True)
class TopKJoin:
    """Join two sides on `join_key`, score each (left key, right key), and retain the best right keys per left key."""

    join_key: str
    left: JoinSide
    right: JoinSide
    pair_count: int
    join_key_count: int
    # Computes the scores from the joined pairs, which it reads as its input `pairs_input`.
    scores: Query
    pairs_input: str
    top_k: TopK
    # By input name in `scores`.
    lookups: Mapping[str, Lookup] = field(default_factory=dict)

    @property
    def left_columns(self) -> list[str]:
        return [self.left.key, self.join_key, *self.left.payload_columns]

    @property
    def right_columns(self) -> list[str]:
        return [self.join_key, self.right.key, *self.right.payload_columns]

    @property
    def payload_column_count(self) -> int:
        return len(self.left.payload_columns) + len(self.right.payload_columns)

    def bind_scores(self, pairs: Rows, lookup_rows: Mapping[str, Rows] | None = None) -> Query:
        """Return the scoring query over a plan's `pairs`, with `lookup_rows` replacing the named lookups."""
        return self.scores.replace_inputs(**{self.pairs_input: pairs, **(lookup_rows or {})})

    def select_top_k(self, shortlist: Query, file_count: int | None = None) -> Query:
        """Return the final lists from `shortlist`. On Spark, `file_count` limits the number of files written."""
        return Query("top_k", shortlist=shortlist, join=self, file_count=file_count)


@dataclass(frozen=True)
class RankedTable:
    """The result of a top-k join, and the plan that computed it."""

    rows: exp.Table
    pair_count: int
    plan: str
    block_count: int = 1
    # Why this plan ran, unless `--plan` named it.
    reason: str = ""


def find_plain_plan_reason(workspace: Workspace, query: Query, join: TopKJoin, options: PlanOptions) -> str | None:
    """Return why `join` runs as `query`, the algorithm's own SQL, or None if a fast plan runs instead."""
    if options.plan == "plain":
        return ""
    if options.plan == "auto" and join.pair_count <= MAX_PLAIN_PAIRS and not options.blocks:
        return "the join is small"
    return find_unsupported_edit(workspace, query, [*join.left_columns, *join.right_columns])


def run_plain_plan(workspace: Workspace, query: Query, pair_count: int, reason: str) -> RankedTable:
    """Materialize `query`, a join of `pair_count` pairs, without rewriting it."""
    return RankedTable(workspace.materialize(query), pair_count, "plain", reason=reason)
