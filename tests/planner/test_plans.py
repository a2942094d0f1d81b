"""The plan and the block count affect how a join runs, but never its result."""

import re
from contextlib import nullcontext

import duckdb
import pytest
from support import oracle
from support.harness import PAPER_OPTIONS, SAMPLE, assert_rows_equal, generate_ratings

import ssnm_sql
from ssnm_sql import InputError
from ssnm_sql.engines.spark import session_state
from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.engines.spark.resources import Resources


@pytest.mark.parametrize(
    ("plan", "blocks"), [("plain", None), ("native", 3), ("broadcast", 1), ("broadcast", 7), ("shuffle", 3)]
)
def test_every_plan_matches_oracle(engine, plan, blocks):
    rows = generate_ratings(10, users=50, items=25)
    options = {"measure": "jaccard", "interaction_cut": 8, "seed": 5, "top_k": 6, "threshold": 0.1}
    result = engine.run(rows, plan=plan, blocks=blocks, **options, **PAPER_OPTIONS)
    assert result.counts["similarity_plan"] == result.counts["recommendation_plan"] == plan
    assert_rows_equal(result.similar, oracle.find_similar_items(rows, **options))
    assert_rows_equal(result.recommendations, oracle.recommend_items(rows, **options))


def test_auto_selects_shuffle_plan_above_broadcast_limit(spark):
    counts = spark.run(generate_ratings(11), broadcast_limit_mb=0.0001, blocks=1).counts
    assert counts["similarity_plan"] == counts["recommendation_plan"] == "shuffle"


@pytest.mark.parametrize("plan", ["broadcast", "shuffle"])
def test_spark_sql_plans_never_shuffle_pairs(spark, monkeypatch, plan):
    physical_plans, create_work_table = [], SparkEngine.create_work_table

    def explain_and_create(self, name, query):
        if "top_k" in name:
            physical_plans.append(spark.run_sql(f"explain {query}")[0][0])
        return create_work_table(self, name, query)

    monkeypatch.setattr(SparkEngine, "create_work_table", explain_and_create)
    spark.run(generate_ratings(12), plan=plan, blocks=2, **PAPER_OPTIONS)
    assert len(physical_plans) == 2
    for text in physical_plans:
        # EXPLAIN lists operators from the result down, so these run between generating the pairs and ranking them.
        pair_operators = text[text.index("Window") : text.index("posexplode(right_keys")]
        assert "Aggregate" in pair_operators
        assert "Exchange" not in pair_operators
        assert re.search(r"Sort \[(item_i|user_key)[^\n]*\n[^\n]*Exchange hashpartitioning\(\1", text)


@pytest.mark.parametrize(("heap_mb", "expected_blocks"), [(8, 10), (4000, 2)])
def test_spark_block_count_depends_on_heap(spark, duckdb_engine, monkeypatch, heap_mb, expected_blocks):
    monkeypatch.setattr(Resources, "count_cores", lambda self: 1)
    monkeypatch.setattr(Resources, "get_task_heap_bytes", lambda self: heap_mb * 2**20)
    rows = generate_ratings(15, users=25, items=600, density=0.2)
    options = {"measure": "pearson", "threshold": 0.3, "top_k": 3, "top_n": 0, **PAPER_OPTIONS}
    result = spark.run(rows, **options)
    assert result.counts["similarity_blocks"] == expected_blocks
    assert_rows_equal(result.similar, duckdb_engine.run(rows, **options).similar)


def test_spark_results_are_independent_of_session_settings(spark, monkeypatch):
    monkeypatch.setattr(session_state, "apply_settings", lambda session, settings: nullcontext())
    rows = generate_ratings(14)
    result = spark.run(rows, half_life="9d", **PAPER_OPTIONS)
    assert_rows_equal(result.recommendations, oracle.recommend_items(rows, half_life_days=9))


def test_interaction_cut_keeps_exact_row_count_and_depends_on_seed(duckdb_engine):
    engine = duckdb_engine.with_options(**PAPER_OPTIONS)
    rows = [("heavy", f"i{item}") for item in range(40)]
    kept_items = [{row[0] for row in engine.run(rows, interaction_cut=5, seed=seed).similar} for seed in (0, 0, 1)]
    assert [len(items) for items in kept_items] == [5, 5, 5]
    assert kept_items[0] == kept_items[1] != kept_items[2]
    counts = engine.run(rows, interaction_cut=5).counts
    assert (counts["rows_cut"], counts["emptied_by_cut"], counts["pairs"]) == (35, 35, 25)


@pytest.mark.slow
def test_large_item_catalog_fits_in_low_memory_limit(duckdb_engine):
    rows = [(user, 2 * user + item) for user in range(32_500) for item in range(2)]
    result = duckdb_engine.run(rows, conf={"memory_limit": "200MB"}, **PAPER_OPTIONS)
    assert result.counts["neighbors"] == 65_000


def test_max_pairs_error_suggests_interaction_cut_that_fits(duckdb_engine):
    rows = [(user, item) for user in range(2) for item in range(50)]
    with pytest.raises(InputError, match="5,000 pairs.*--interaction-cut 22"):
        duckdb_engine.run(rows, max_pairs=1000)
    assert duckdb_engine.run(rows, max_pairs=1000, interaction_cut=22, **PAPER_OPTIONS).counts["pairs"] == 968


def test_estimate_counts_pairs_without_leaving_tables(engine):
    rows = generate_ratings(13)
    estimate = engine.call_api("estimate", rows, cuts=[4])
    lengths = sorted(sum(row[0] == user for row in rows) for user in {row[0] for row in rows})
    assert estimate.history_lengths["100"] == estimate.heaviest[0]["interactions"] == lengths[-1]
    assert estimate.cuts[0].pairs == sum(min(length, 4) ** 2 for length in lengths)
    assert estimate.cuts[0].users_cut == sum(length > 4 for length in lengths)
    assert engine.list_tables() == set()


def test_rendered_duckdb_script_matches_run(duckdb_engine, tmp_path):
    options = {"measure": "log_likelihood", "interaction_cut": 6}
    script = ssnm_sql.render(SAMPLE, warehouse=tmp_path, **options)
    assert not (tmp_path / "warehouse.duckdb").exists()
    with duckdb.connect() as connection:
        for statement in script:
            connection.execute(statement)
        query = "select * exclude run_id from warehouse.ssnm.recommendations order by 1, 3"
        recommendations = connection.execute(query).fetchall()
    assert_rows_equal(recommendations, duckdb_engine.run(SAMPLE, **options).recommendations)


def test_rendered_spark_script_matches_run(spark, duckdb_engine):
    for statement in ssnm_sql.render(SAMPLE, engine="spark", schema=spark.schema):
        spark.run_sql(statement)
    recommendations = spark.fetch_published("recommendations", "user_id, item_id, rank, score, because_item_id")
    assert_rows_equal(recommendations, duckdb_engine.run(SAMPLE).recommendations)
