"""The part of the native plan that both engines share: the kernel, the queries for its inputs, and its final lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import sqlglot
from sqlglot import exp

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.errors import EngineError
from ssnm_sql.kernel.compiler import LookupQuery, PairTable, compile_query
from ssnm_sql.kernel.expressions import Kind
from ssnm_sql.kernel.program import NULL_VALUE, KernelError, LookupLayout, Program, Side
from ssnm_sql.planner.grid import Grid
from ssnm_sql.planner.join import JoinSide, TopKJoin
from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import select_constants
from ssnm_sql.workspace import Workspace

# With fewer pairs, the SQL plans finish in the time that it takes to import Numba and load a kernel.
MIN_PAIRS = 5_000_000
PAIR_TABLE = "kernel_pairs"
# By Spark SQL type. A double cannot hold every bigint or decimal exactly.
KERNEL_KINDS: Mapping[str, Kind] = {
    **dict.fromkeys(("tinyint", "smallint", "int", "integer"), "integer"),
    "double": "double",
    "boolean": "boolean",
    "string": "text",
}


@dataclass(frozen=True)
class KernelInput:
    """The rows of kernel_input.sql for a side or a lookup, and the side by whose key they are partitioned."""

    rows: Rows
    side: Side


@dataclass(frozen=True)
class NativeJoin:
    """A join that has been compiled. Its `inputs` are in the order of `program.value_counts`."""

    program: Program
    inputs: Sequence[KernelInput]


def check_native_plan(workspace: Workspace, join: TopKJoin, options: PlanOptions) -> None:
    """Raise KernelError if `join` should run as SQL on any engine."""
    if options.plan == "auto" and join.pair_count < MIN_PAIRS:
        raise KernelError("the join is small")
    if workspace.is_dry_run:
        raise KernelError("`render` generates only SQL")


def compile_join(workspace: Workspace, join: TopKJoin) -> NativeJoin:
    """Generate the kernel for `join`. Raise KernelError if it cannot express the scoring query."""
    left, right = join.left, join.right
    scores = Query("kernel_scores", scored_pairs=join.bind_scores(dialect.build_table(PAIR_TABLE)), join=join)
    pairs = PairTable(PAIR_TABLE, join.join_key, left.key, right.key, left.payload_columns, right.payload_columns)
    try:
        tree = sqlglot.parse_one(workspace.render_query(scores), read=dialect.SPARK, into=exp.Select)
        compiled = compile_query(tree, pairs, partial(_describe_query, workspace))
    except (sqlglot.errors.SqlglotError, EngineError) as error:
        raise KernelError(f"its SQL could not be analyzed: {str(error).splitlines()[0].rstrip('.')}") from error
    program = Program(
        source=compiled.source,
        k=join.top_k.k,
        keeps_undefined=join.top_k.keeps_undefined,
        left_payload_count=len(left.payload_columns),
        right_payload_count=len(right.payload_columns),
        lookups=[LookupLayout(lookup.side, list(lookup.slots.values())) for lookup in compiled.lookups],
        scalars=_fetch_scalars(workspace, compiled.scalars),
    )
    text_codes = _materialize_text_codes(workspace, compiled.lookups)
    inputs = [
        KernelInput(_build_side_input(left, join.join_key), "left"),
        KernelInput(_build_side_input(right, join.join_key), "right"),
        *(KernelInput(_build_lookup_input(lookup, text_codes), lookup.side) for lookup in compiled.lookups),
    ]
    return NativeJoin(program, inputs)


def build_lists(kernel_output: Rows, join: TopKJoin) -> Query:
    """Return the rows of `kernel_output` with the column names and the NULL values that `join` expects."""
    return Query("kernel_lists", kernel_output=kernel_output, join=join, null_value=NULL_VALUE)


def merge_lists(lists: Rows, join: TopKJoin, grid: Grid) -> Rows:
    """Return the top k of `join` from `lists`, in which a left key has one list per column of `grid`."""
    if grid.column_count == 1:
        return lists
    return join.select_top_k(Query("shortlist_of_tiles", partial_lists=lists, join=join))


def _describe_query(workspace: Workspace, query: exp.Select) -> dict[str, Kind | None]:
    columns = workspace.engine.describe_query(workspace.render_query(Query("lookup_rows", query=query)))
    return {
        column.name.lower(): None if column.kind in ("list", "other") else KERNEL_KINDS.get(column.sql_type)
        for column in columns
    }


def _fetch_scalars(workspace: Workspace, subqueries: Sequence[exp.Subquery]) -> list[float]:
    if not subqueries:
        return []
    row = workspace.fetch_row(select_constants(**{f"scalar_{index}": item for index, item in enumerate(subqueries)}))
    return [NULL_VALUE if value is None else float(value) for value in row.values()]


def _materialize_text_codes(workspace: Workspace, lookups: Sequence[LookupQuery]) -> Rows | None:
    columns = [(lookup.query, dialect.build_identifier(name)) for lookup in lookups for name in lookup.text_columns]
    return workspace.materialize(Query("text_codes", text_columns=columns)) if columns else None


def _build_side_input(side: JoinSide, join_key: str) -> Query:
    return Query(
        "kernel_input",
        source=side.rows,
        key=dialect.build_identifier(side.key),
        join_key=dialect.build_identifier(join_key),
        values=[dialect.build_identifier(name) for name in side.payload_columns],
        text_values=[],
        is_distinct=False,
        null_value=NULL_VALUE,
    )


def _build_lookup_input(lookup: LookupQuery, text_codes: Rows | None) -> Query:
    return Query(
        "kernel_input",
        source=Query("lookup_rows", query=lookup.query),
        text_codes=text_codes,
        key=dialect.build_identifier(lookup.key_column),
        join_key=None,
        values=[name and dialect.build_identifier(name) for name in lookup.slots],
        text_values=[dialect.build_identifier(name) for name in lookup.text_columns],
        is_distinct=lookup.is_filter,
        null_value=NULL_VALUE,
    )
