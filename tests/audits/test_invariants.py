"""A result that violates an invariant is not published."""

import pytest
from support.harness import PAPER_OPTIONS, SMALL, generate_ratings

from ssnm_sql import AuditError
from ssnm_sql.store.tables import TableDestination


def corrupt_before_audit(monkeypatch, table, corruption):
    """Replace the stored `table` with the query `corruption`, which reads the correct rows as valid_rows."""
    store = TableDestination.store

    def store_corrupted(self, name, query):
        stored_table = store(self, name, query)
        if name == table:
            corrupted = f"with valid_rows as (select * from {stored_table.sql('spark')}) {corruption}"
            self.tables[name] = self.workspace.engine.create_work_table("w0_corrupted", corrupted)
        return stored_table

    monkeypatch.setattr(TableDestination, "store", store_corrupted)


@pytest.mark.parametrize(
    ("audit", "table", "corruption"),
    [
        ("not_empty", "similar_items", "select * from valid_rows where false"),
        ("unique_keys", "similar_items", "select * from valid_rows union all select * from valid_rows"),
        (
            "finite_scores",
            "recommendations",
            "select user_id, item_id, rank, cast('nan' as double) as score from valid_rows",
        ),
        ("contiguous_ranks", "recommendations", "select user_id, item_id, rank + 1 as rank, score from valid_rows"),
        (
            "contiguous_ranks",
            "similar_items",
            "select item_id, similar_item_id, 1 as rank, similarity from valid_rows",
        ),
        (
            "contiguous_ranks",
            "similar_items",
            "select 'A' as item_id, other as similar_item_id, rank, 1e0 as similarity "
            "from (values ('B', 1), ('C', 2), ('D', 2), ('E', 4)) as ranks(other, rank)",
        ),
        # These ranks have the minimum, the maximum and the sum of 1 to 5.
        (
            "contiguous_ranks",
            "similar_items",
            "select 'A' as item_id, other as similar_item_id, rank, 1e0 as similarity "
            "from (values ('B', 1), ('C', 3), ('D', 3), ('E', 3), ('F', 5)) as ranks(other, rank)",
        ),
        # In a list of 100 entries, rank 70 is replaced with 69.
        (
            "contiguous_ranks",
            "similar_items",
            "select 'A' as item_id, cast(n as string) as similar_item_id, if(n = 70, 69, n) as rank, 1e0 as similarity "
            "from (select explode(sequence(1, 100)) as n) as numbers",
        ),
        (
            "no_self_pair",
            "similar_items",
            "select item_id, item_id as similar_item_id, rank, similarity from valid_rows where rank = 1",
        ),
        (
            "no_seen_item",
            "recommendations",
            "select user_id, 'A' as item_id, rank, score from valid_rows where rank = 1",
        ),
    ],
)
def test_invariant_violation_is_rejected(engine, monkeypatch, audit, table, corruption):
    corrupt_before_audit(monkeypatch, table, corruption)
    with pytest.raises(AuditError, match=f"Audit {audit} failed.*Found: "):
        engine.run(SMALL, **PAPER_OPTIONS)
    assert "similar_items" not in engine.list_tables()


@pytest.mark.parametrize(
    ("audit", "corruption"),
    [
        ("unique_keys", "select * from valid_rows union all select * from valid_rows"),
        ("finite_scores", "select user_id, item_id, cast(null as double) as prediction from valid_rows"),
    ],
)
def test_invalid_predictions_are_rejected(duckdb_engine, monkeypatch, audit, corruption):
    corrupt_before_audit(monkeypatch, "predictions", corruption)
    with pytest.raises(AuditError, match=f"Audit {audit} failed.*predictions"):
        duckdb_engine.call_api("predict", generate_ratings(1), pairs=duckdb_engine.create_source([("u1", "i1")]))
    assert "predictions" not in duckdb_engine.list_tables()
