"""The native plan: every grid gives the same lists, and `auto` reports why it does not use the plan."""

import pickle
import signal
import subprocess
import sys
import threading
import time

import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st
from support import oracle
from support.harness import PAPER_OPTIONS, assert_rows_equal, generate_ratings

import ssnm_sql
from ssnm_sql import EngineError
from ssnm_sql.engines.duckdb.client import DuckDBClient
from ssnm_sql.engines.spark.resources import Resources
from ssnm_sql.engines.spark.tasks import Executors, SparkTasks, register_task_modules
from ssnm_sql.kernel import tile
from ssnm_sql.kernel.compiler import PairTable, compile_query
from ssnm_sql.kernel.program import Program
from ssnm_sql.kernel.spark_task import TileTask
from ssnm_sql.planner import join, native, native_duckdb, native_spark
from ssnm_sql.planner.grid import Grid, choose_grid, estimate_tile_bytes
from ssnm_sql.planner.join import JoinSide, TopK, TopKJoin

GB = 2**30


def build_self_join(row_count, pair_count, item_count=100_000):
    """Return a join that has only the sizes that the grid depends on."""
    left, right = (JoinSide(None, key, ["value"], item_count, row_count) for key in ("item_i", "item_j"))
    top_k = TopK(100, "similarity", "support")
    return TopKJoin("user_key", left, right, pair_count, row_count // 50, scores=None, pairs_input="pairs", top_k=top_k)


@pytest.mark.parametrize(
    "options",
    [
        {"measure": "log_likelihood", "scoring": "learned"},
        {"measure": "pearson_baseline", "scoring": "baseline"},
        {"measure": "pearson_corated", "based_on": "users", "scoring": "sum"},
    ],
    ids=["totals-and-learned-weights", "biases", "undefined-scores"],
)
@pytest.mark.slow
def test_merged_partial_lists_match_plain_plan(engine, duckdb_engine, monkeypatch, options):
    for module in (native_duckdb, native_spark):
        monkeypatch.setattr(module, "choose_grid", lambda *_, **__: Grid(2, 3))
    rows = generate_ratings(20, users=40, items=20)
    options = {"top_k": 4, "top_n": 3, "min_support": 1, **options}
    result, expected = engine.run(rows, plan="native", **options), duckdb_engine.run(rows, plan="plain", **options)
    assert result.counts["similarity_blocks"] == result.counts["recommendation_blocks"] == 6
    assert result.counts["undefined_scores"] == expected.counts["undefined_scores"]
    assert_rows_equal(result.similar, expected.similar)
    assert_rows_equal(result.recommendations, expected.recommendations)


def test_tiles_in_same_task_are_computed_separately(spark, monkeypatch):
    monkeypatch.setattr(SparkTasks, "find_partition_keys", lambda self, count: [2, 4, 5, 10][:count])
    partitions = spark.run_sql("select pmod(hash(tile_key), 4) from values 2, 4, 5, 10 as t(tile_key)")
    assert len(set(partitions)) < 4
    rows = generate_ratings(21)
    result = spark.run(rows, plan="native", blocks=4, top_n=0, **PAPER_OPTIONS)
    assert_rows_equal(result.similar, oracle.find_similar_items(rows))


@pytest.mark.smoke
def test_auto_selects_native_plan_when_available(engine, zero_thresholds, monkeypatch):
    monkeypatch.setattr(Resources, "get_task_python_bytes", lambda *_: GB)
    counts = engine.run(generate_ratings(22)).counts
    assert counts["similarity_plan"] == counts["recommendation_plan"] == "native"


@pytest.mark.parametrize(
    ("executors", "reason"),
    [(Executors("the executors cannot import Numba"), "import Numba"), (Executors(task_bytes=GB // 8), "128 MB")],
)
def test_auto_reports_why_it_uses_spark_sql(spark, zero_thresholds, monkeypatch, executors, reason):
    monkeypatch.setattr(SparkTasks, "executors", executors)
    counts = spark.run(generate_ratings(22), top_n=0).counts
    assert counts["similarity_plan"] == "broadcast"
    assert reason in counts["similarity_plan_reason"]


def test_auto_falls_back_to_spark_sql_when_native_task_fails(spark, duckdb_engine, zero_thresholds, monkeypatch):
    def raise_memory_error(batches):
        raise MemoryError("cannot allocate 64 MB")

    map_partitions, view_names = SparkTasks.map_partitions, []

    def map_failing_task(self, name, query, task, output_schema):
        view_names.append(name)
        return map_partitions(self, name, query, raise_memory_error, output_schema)

    monkeypatch.setattr(SparkTasks, "executors", Executors(task_bytes=GB))
    monkeypatch.setattr(SparkTasks, "map_partitions", map_failing_task)
    rows = generate_ratings(24)
    result, expected = spark.run(rows), duckdb_engine.run(rows, plan="plain")
    assert_rows_equal(result.recommendations, expected.recommendations)
    assert len(view_names) == 1
    for stage in ("similarity", "recommendation"):
        assert result.counts[f"{stage}_plan"] == "broadcast"
        assert "cannot allocate 64 MB" in result.counts[f"{stage}_plan_reason"]
    with pytest.raises(EngineError, match="cannot allocate 64 MB"):
        spark.run(rows, plan="native")


def test_auto_uses_spark_sql_when_pyspark_lacks_dependency(spark, zero_thresholds, monkeypatch):
    def raise_import_error(*arguments):
        raise ModuleNotFoundError("No module named 'distutils'")

    monkeypatch.setattr(SparkTasks, "map_partitions", raise_import_error)
    counts = spark.run(generate_ratings(25), top_n=0).counts
    assert counts["similarity_plan"] == "broadcast"
    assert "distutils" in counts["similarity_plan_reason"]


def test_items_without_neighbors_do_not_make_candidate_join_look_small(duckdb_engine, monkeypatch):
    monkeypatch.setattr(native, "MIN_PAIRS", 20_000)
    monkeypatch.setattr(join, "MAX_PLAIN_PAIRS", 0)
    # 100 users have all 20 popular items, which gives 100 * 20 * 19 candidate rows.
    rows = [(f"u{user}", f"i{item}") for user in range(100) for item in range(20)]
    rows += [("crawler", f"rare{item}") for item in range(2000)]
    assert duckdb_engine.run(rows).counts["recommendation_plan"] == "native"


def test_native_plan_falls_back_to_sql_without_numba(duckdb_engine, monkeypatch):
    monkeypatch.setattr(native_duckdb, "find_spec", lambda name: None)
    counts = duckdb_engine.run(generate_ratings(22), plan="native").counts
    assert counts["similarity_plan"] == "broadcast"
    assert counts["similarity_plan_reason"] == "not native, because Numba is not installed"


def test_auto_falls_back_to_sql_when_kernel_fails_on_duckdb(duckdb_engine, zero_thresholds, monkeypatch):
    def raise_memory_error(*arguments):
        raise MemoryError("cannot allocate 64 MB")

    monkeypatch.setattr(tile, "compute_lists", raise_memory_error)
    rows = generate_ratings(24)
    result = duckdb_engine.run(rows, **PAPER_OPTIONS)
    assert "MemoryError: cannot allocate 64 MB" in result.counts["similarity_plan_reason"]
    assert_rows_equal(result.recommendations, oracle.recommend_items(rows))
    with pytest.raises(EngineError, match="cannot allocate 64 MB"):
        duckdb_engine.run(rows, plan="native")


def test_spark_sql_runs_function_that_kernel_lacks(spark, editor):
    editor.replace_text("similarities", "where support >=", "where crc32('a') > 0 and support >=")
    rows = generate_ratings(23)
    result = spark.run(rows, top_n=0, plan="native", **PAPER_OPTIONS)
    assert "the kernel does not support" in result.counts["similarity_plan_reason"]
    assert_rows_equal(result.similar, oracle.find_similar_items(rows))


@pytest.mark.parametrize("engine_name", ["duckdb", "spark"])
def test_render_generates_sql_plan_instead_of_native_plan(engine_name, caplog):
    assert any("ordered_shortlist" in statement for statement in ssnm_sql.render(engine=engine_name, plan="native"))
    assert "`render` generates only SQL" in caplog.text


def test_low_memory_limit_is_divided_between_tiles_and_duckdb(duckdb_engine, monkeypatch):
    limits, fetch_arrays = [], DuckDBClient.fetch_arrays

    def record_limit(engine, query):
        limits.append(engine.get_memory_limit_bytes())
        return fetch_arrays(engine, query)

    monkeypatch.setattr(DuckDBClient, "fetch_arrays", record_limit)
    monkeypatch.setattr("ssnm_sql.planner.grid.BYTES_PER_ROW", 2**19)
    monkeypatch.setattr(native_duckdb, "estimate_tile_bytes", lambda *_: 100 * 2**20)
    # This table fills more than half of the remaining memory.
    duckdb_engine.run_sql("set memory_limit = '256MiB'; create table ballast as select random() from range(11000000)")
    rows = generate_ratings(26)
    result = duckdb_engine.run(rows, plan="native", top_n=0, **PAPER_OPTIONS)
    assert result.counts["similarity_blocks"] > 1
    assert set(limits) == {156 * 2**20}
    assert duckdb_engine.run_sql("select current_setting('memory_limit')") == [("256.0 MiB",)]
    assert_rows_equal(result.similar, oracle.find_similar_items(rows))


def test_interrupt_cancels_remaining_blocks(duckdb_engine, monkeypatch):
    started_blocks = []

    def interrupt_main_thread(self, block):
        started_blocks.append(block)
        if len(started_blocks) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.2)

    monkeypatch.setattr(tile, "PAIRS_PER_BLOCK", 1)
    monkeypatch.setattr(tile._Tile, "rank_block", interrupt_main_thread)
    with pytest.raises(KeyboardInterrupt):
        duckdb_engine.run(generate_ratings(27, items=40), plan="native", conf={"threads": "2"})
    assert len(started_blocks) <= 4


@pytest.mark.spark
def test_tile_task_runs_without_ssnm_sql_installed():
    from pyspark import cloudpickle

    query = sqlglot.parse_one(
        "select a as left_key, b as right_key, count(*) as sort_key, count(*) as score, 0 as detail, 0 as weight "
        "from pairs group by a, b"
    )
    source = compile_query(query, PairTable("pairs", "join_key", "a", "b", [], []), describe_query=None).source
    register_task_modules()
    task = cloudpickle.dumps(TileTask(Program(source, 1, False, 0, 0, [], [])))
    script = (
        "import pickle, sys, pyarrow; sys.modules['ssnm_sql'] = None; task = pickle.load(sys.stdin.buffer)\n"
        "columns = {'tile': [0] * 4, 'input': [0, 0, 1, 1], 'key': [5, 5, 7, 7], 'join_key': [1, 2, 1, 2]}\n"
        "(batch,) = task(iter([pyarrow.RecordBatch.from_pydict(columns)]))\n"
        "pickle.dump(batch.to_pylist(), sys.stdout.buffer)"
    )
    process = subprocess.run([sys.executable, "-c", script], input=task, capture_output=True, check=True)
    assert [(row["left_key"], row["right_key"], row["score"]) for row in pickle.loads(process.stdout)] == [(5, 7, 2)]


@pytest.mark.slow
@given(st.integers(1, 2 * 10**9), st.integers(GB // 2, 16 * GB), st.integers(1, 2000))
def test_grid_fits_both_sides_of_tile_in_task_memory(row_count, task_bytes, core_count):
    join = build_self_join(row_count, row_count * 100)
    grid = choose_grid(join, task_bytes, core_count, None)
    assert estimate_tile_bytes(join, grid) <= task_bytes
    assert 16 * row_count / grid.row_count + 16 * row_count / grid.column_count <= task_bytes / 4


def test_shuffled_rows_are_independent_of_pair_count():
    joins = [build_self_join(10**8, pair_count) for pair_count in (10**10, 10**13)]
    shuffled_rows = [choose_grid(join, 4 * GB, 64, None).count_shuffled_rows(join) for join in joins]
    assert shuffled_rows[0] == shuffled_rows[1] < 20 * 10**8
