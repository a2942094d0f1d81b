"""Behavior on large clusters, simulated with their settings and with lowered limits."""

import re

import pytest
from support import oracle
from support.harness import PAPER_OPTIONS, ROOT, assert_rows_equal, generate_ratings

from ssnm_sql import InputError
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.spark import sizing
from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.engines.spark.resources import Resources
from ssnm_sql.workspace import open_workspace

MB, GB = 2**20, 2**30
SAMPLE_DIRECTORY = ROOT / "warehouse/sample"


def build_resources(running_cores=2, **settings):
    """Return the resources for `settings`, in which executor_cores stands for spark.executor.cores."""
    spark_settings = {f"spark.{key.replace('_', '.')}": value for key, value in settings.items()}
    return Resources(spark_settings.get, lambda: running_cores)


def record_setting_values(spark, monkeypatch, key):
    """Return a list that receives the value of the setting `key` each time that rows are fetched."""
    values, fetch_rows = [], SparkEngine.fetch_rows

    def record_and_fetch(self, query):
        values.append(spark.session.conf.get(key))
        return fetch_rows(self, query)

    monkeypatch.setattr(SparkEngine, "fetch_rows", record_and_fetch)
    return values


def test_core_count_includes_dynamic_allocation():
    settings = {"master": "yarn", "dynamicAllocation_enabled": "true", "executor_cores": "4"}
    assert build_resources(**settings, dynamicAllocation_maxExecutors="100").count_cores() == 400
    assert build_resources(**settings).count_cores() == 200
    assert build_resources(800, **settings).count_cores() == 800


def test_hidden_heap_setting_uses_spark_default():
    assert build_resources(512).get_task_heap_bytes() == GB


@pytest.mark.parametrize(
    ("settings", "expected_bytes"),
    [
        ({"master": "yarn", "executor_memory": "2g"}, 0),
        ({"master": "yarn", "executor_memoryOverhead": "4480", "executor_cores": "4"}, GB),
        ({"master": "k8s://host", "executor_pyspark_memory": "6g", "executor_cores": "2"}, 3 * GB),
        ({"master": "spark://host:7077"}, GB),
        ({"master": "local[8]", "driver_memory": "48g"}, 2 * GB),
    ],
)
def test_task_python_memory_depends_on_cluster_manager(settings, expected_bytes):
    assert build_resources(**settings).get_task_python_bytes(machine_bytes=64 * GB, machine_cores=8) == expected_bytes


def test_running_core_count_equals_default_parallelism(spark):
    query = "select count(distinct part) from (select spark_partition_id() as part from range(10000))"
    [(partition_count,)] = spark.run_sql(query)
    with open_workspace(ConnectionOptions(engine="spark", session=spark.session)) as workspace:
        assert workspace.engine.count_running_cores() == partition_count


def test_broadcast_respects_max_result_size(spark, monkeypatch):
    monkeypatch.setattr(Resources, "get_max_result_bytes", lambda self: 100)
    rows = generate_ratings(30)
    with pytest.raises(InputError, match="exceeds spark.driver.maxResultSize"):
        spark.run(rows, plan="broadcast")
    assert spark.run(rows, blocks=1, top_n=0).counts["similarity_plan"] == "shuffle"


def test_shuffle_partitions_follow_input_size_unless_set(spark, monkeypatch):
    monkeypatch.setattr(sizing, "MAX_TINY_ROWS", 0)
    monkeypatch.setattr(sizing, "ROWS_PER_PARTITION", 10)
    key = "spark.sql.shuffle.partitions"
    values = record_setting_values(spark, monkeypatch, key)
    rows, original_value = [(user, item) for user in range(20) for item in range(5)], spark.session.conf.get(key)
    spark.call_api("estimate", rows)
    assert values[-1] == original_value
    spark.session.conf.unset(key)
    try:
        spark.call_api("estimate", rows)
        assert (values[-1], spark.session.conf.get(key)) == ("10", "200")
    finally:
        spark.session.conf.set(key, original_value)


@pytest.mark.parametrize(
    ("heap_bytes", "explicit", "expected"), [(400 * MB, None, str(MB)), (400 * MB, "-1", "-1"), (8 * GB, None, None)]
)
def test_small_heap_lowers_default_broadcast_threshold(spark, monkeypatch, heap_bytes, explicit, expected):
    monkeypatch.setattr(sizing, "MAX_TINY_ROWS", 0)
    monkeypatch.setattr(Resources, "get_min_heap_bytes", lambda self: heap_bytes)
    key = "spark.sql.autoBroadcastJoinThreshold"
    values = record_setting_values(spark, monkeypatch, key)
    default = spark.session.conf.get(key)
    spark.session.conf.set(key, explicit or default)
    try:
        spark.call_api("estimate", generate_ratings(32))
        assert (values[-1], spark.session.conf.get(key)) == (expected or default, explicit or default)
    finally:
        spark.session.conf.unset(key)


def test_row_numbering_of_large_input_is_partitioned(spark, duckdb_engine, monkeypatch):
    monkeypatch.setattr("ssnm_sql.planner.numbering.MAX_SINGLE_TASK_ROWS", 0)
    monkeypatch.setattr(sizing.Sizing, "get_partition_count", lambda self: 3)
    physical_plans, create_work_table = {}, SparkEngine.create_work_table

    def explain_and_create(self, name, query):
        physical_plans[name] = spark.run_sql(f"explain {query}")[0][0]
        return create_work_table(self, name, query)

    monkeypatch.setattr(SparkEngine, "create_work_table", explain_and_create)
    options = {"basket_col": "order_id", "items": SAMPLE_DIRECTORY / "catalogue.csv", "items_where": "true"}
    options |= {"max_per": "family=2", "fallback_by": "family", "backfill": "popular", "top_k": 1, **PAPER_OPTIONS}
    result, expected = (engine.run(SAMPLE_DIRECTORY / "events.csv", **options) for engine in (spark, duckdb_engine))
    assert_rows_equal(result.similar, expected.similar)
    assert_rows_equal(result.recommendations, expected.recommendations)
    assert sum("range_partitions" in name for name in physical_plans) == 6
    windows = [line for plan in physical_plans.values() for line in plan.splitlines() if "Window [row_number()" in line]
    assert windows
    # EXPLAIN lists a window's functions, its partition columns if it has any, and its order.
    assert [line for line in windows if line.count("], [") < 2] == []


def test_stored_work_tables_and_code_generation_match_oracle(spark, monkeypatch):
    monkeypatch.setattr(sizing, "MAX_TINY_ROWS", 0)
    monkeypatch.setattr(sizing, "MAX_CHECKPOINT_ROWS", 0)
    rows = generate_ratings(31)
    assert_rows_equal(spark.run(rows, **PAPER_OPTIONS).recommendations, oracle.recommend_items(rows))
    assert not [name for name in spark.list_tables() if re.search(r"_w\d", name)]
