"""Measures the overlap of a run with the published run: in user and item ids, and in the top ranks of the lists."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from sqlglot import exp

from ssnm_sql.audits.invariants import AuditInputs, build_list_key, list_audited_results
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.results import ResultSchema
from ssnm_sql.store.stored import StoredRun, open_run
from ssnm_sql.templating.query import Query
from ssnm_sql.templating.relations import union_all

MAX_COMPARED_RANK = 10


@dataclass(frozen=True)
class Overlap:
    """The number of published ids or rows, and how many of them the current run retains."""

    published_count: int
    retained_count: int


def measure_overlaps(
    published: StoredRun, current: RunRecord, tables: Mapping[str, exp.Table], inputs: AuditInputs
) -> dict[str, Overlap]:
    """Return the overlap of `published` with the `inputs` and `tables` of `current`, by "user", "item" or result name.

    A key is omitted if `published` has no rows for it.
    """
    queries = list(_build_overlap_queries(published, current, tables, inputs))
    rows = published.workspace.fetch_rows(reduce(union_all, queries)) if queries else []
    overlaps = {
        row["subject"]: Overlap(row["published_count"], row["retained_count"]) for row in rows if row["published_count"]
    }
    return {subject: overlaps[subject] for subject in ("user", "item", *tables) if subject in overlaps}


def build_published_ids_query(published: StoredRun, role: str) -> Query | None:
    """Return the query for the ids of `role` in `published`, or None if no result has ids of that role."""
    id_column = f"{role}_id"
    # The neighbor lists come first, and cover the most ids.
    for schema in _list_published_results(published):
        if schema.key_columns == (id_column,) or schema.candidate_column == id_column:
            table, history_column = published.open_table(schema.name), _get_history_column(schema, published.record)
            return Query("published_ids", published=table, role=role, history_column=history_column)
    return None


def _list_published_results(published: StoredRun) -> list[ResultSchema]:
    record = published.record
    return [schema for schema in list_audited_results(record.outputs, record) if published.open_table(schema.name)]


def _build_overlap_queries(
    published: StoredRun, current: RunRecord, tables: Mapping[str, exp.Table], inputs: AuditInputs
) -> Iterator[Query]:
    for role, ids in (("user", inputs.users), ("item", inputs.items)):
        published_ids = build_published_ids_query(published, role)
        if role == "item" and current.command == "recommend":
            model_directory = Path(current.settings["model"]) if current.settings["model"] else None
            model_run = open_run(published.workspace, model_directory, current.settings["model_run_id"])
            model_items = model_run.open_table("item_statistics")
            published_ids = Query("published_ids", published=model_items, role=role, history_column=None)
        if published_ids:
            yield Query("id_overlap", published_ids=published_ids, role=role, ids=ids, interactions=inputs.interactions)
    published_schemas = _list_published_results(published)
    for schema in list_audited_results(tables, current):
        if schema.is_ranked and schema in published_schemas:
            yield Query(
                "top_rank_overlap",
                published=published.open_table(schema.name),
                result=tables[schema.name],
                schema=schema,
                list_key=build_list_key(schema),
                max_rank=MAX_COMPARED_RANK,
            )


def _get_history_column(schema: ResultSchema, record: RunRecord) -> str:
    """Return the column of `schema` that shows whether a row's ids were in the input of the run `record`."""
    if schema.is_recommendation_list:
        statistics = record.statistics.recommendations
        return "source" if statistics and statistics.backfilled is not None else "rank"
    return "support" if schema.is_ranked else "neighbors_used"
