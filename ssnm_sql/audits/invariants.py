"""Checks the invariants of a result. Each query returns one row per violation, with its description and an example."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

from sqlglot import exp

from ssnm_sql.errors import AuditError
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.results import RESULT_SCHEMAS, ResultSchema
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import union_all
from ssnm_sql.workspace import Workspace

MAX_EXAMPLES = 3


@dataclass(frozen=True)
class AuditInputs:
    """The keyed relations from which a command computed its results."""

    users: Rows
    items: Rows
    interactions: Rows
    # The (user, item) pairs that must not be recommended.
    blocked: Rows | None


def list_audited_results(table_names: Collection[str], record: RunRecord) -> list[ResultSchema]:
    """Return the public results in `table_names`, without the empty recommendations of a `record` with --top-n 0."""
    schemas = [schema for name, schema in RESULT_SCHEMAS.items() if name in table_names]
    return [schema for schema in schemas if not schema.is_recommendation_list or record.settings["top_n"]]


def build_list_key(schema: ResultSchema) -> str:
    """Return one SQL expression that identifies a list of `schema`."""
    if len(schema.key_columns) == 1:
        return schema.key_columns[0]
    arguments = ", ': ', ".join(f"cast({column} as string)" for column in schema.key_columns)
    return f"concat({arguments})"


def check_invariants(
    workspace: Workspace, tables: Mapping[str, exp.Table], inputs: AuditInputs, record: RunRecord
) -> None:
    """Raise AuditError if one of the `tables` of the run `record`, computed from `inputs`, violates an invariant."""
    queries = list(_build_audit_queries(tables, inputs, record))
    if not queries:
        return
    # The queries run as one statement, because each statement has a fixed cost on Spark.
    violations = reduce(union_all, queries)
    rows = workspace.fetch_rows(Query("violation_examples", violations=violations, max_rows=MAX_EXAMPLES))
    if rows:
        audit, _, description = rows[0]["violation"].partition(": ")
        examples = "; ".join(row["example"] for row in rows if row["violation"] == rows[0]["violation"])
        raise AuditError(f"Audit {audit} failed, so nothing was published. {description} Found: {examples}.")


def _build_audit_queries(tables: Mapping[str, exp.Table], inputs: AuditInputs, record: RunRecord) -> Iterator[Query]:
    for schema in list_audited_results(tables, record):
        table = tables[schema.name]
        yield Query(
            "invalid_lists",
            result=table,
            schema=schema,
            list_key=build_list_key(schema),
            forbids_self_pairs=schema.is_neighbor_list and not record.settings["keep_self"],
        )
        if schema.is_recommendation_list:
            yield Query(
                "blocked_recommendations",
                recommendations=table,
                users=inputs.users,
                items=inputs.items,
                blocked=inputs.blocked,
            )
        elif schema.is_neighbor_list:
            yield Query("empty_result_violation", similar_items=table)
