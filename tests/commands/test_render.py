"""A rendered script produces the same lists as `run` on every execution."""

import duckdb
import pytest
from support.harness import SAMPLE, assert_rows_equal, generate_ratings

import ssnm_sql

COLUMNS = "user_id, item_id, rank, score, because_item_id"


def execute_twice(session, script):
    for statement in [*script, *script]:
        session.sql(statement)


def fetch_script_lists(source, warehouse, **options):
    with duckdb.connect() as connection:
        execute_twice(connection, ssnm_sql.render(source, warehouse=warehouse, **options))
        return connection.execute(f"select {COLUMNS} from warehouse.ssnm.recommendations order by 1, 3").fetchall()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"half_life": "7d"},
        {"since": "60d", "backfill": "trending"},
        {"scoring": "baseline", "measure": "pearson_baseline"},
        {"allow_seen": True},
        {"based_on": "users"},
    ],
    ids=str,
)
def test_script_produces_same_lists_as_run(duckdb_engine, tmp_path, options):
    expected = duckdb_engine.run(SAMPLE, **options).record.recommendations.head(10_000)
    assert expected
    actual = fetch_script_lists(SAMPLE, tmp_path, **options)
    assert_rows_equal(actual, [tuple(row[name] for name in COLUMNS.split(", ")) for row in expected])


def test_script_completes_lists_when_one_group_dominates(duckdb_engine, tmp_path):
    # The only item of the second group is the least similar one, so the initial over-fetch omits it.
    rows = [(f"u{user}", f"i{item}") for user in range(6) for item in range(20)]
    source = duckdb_engine.create_source([*rows, ("u0", "rare"), ("u1", "rare"), ("new", "i0")])
    groups = "".join(f"i{item},common\n" for item in range(20))
    items = duckdb_engine.write_file("items.csv", f"item_id,family\n{groups}rare,other\n")
    options = {"items": items, "max_per": "family=1", "top_n": 2, "scoring": "sum"}
    expected = duckdb_engine.run(source, **options).recommendations
    assert [item for user, item, *_ in expected if user == "new"] == ["i1", "rare"]
    assert_rows_equal(fetch_script_lists(source, tmp_path, **options), expected)


def test_spark_script_can_be_executed_twice(spark, duckdb_engine):
    execute_twice(spark.session, ssnm_sql.render(SAMPLE, engine="spark", schema=spark.schema, half_life="7d"))
    expected = duckdb_engine.run(SAMPLE, half_life="7d").recommendations
    assert_rows_equal(spark.fetch_published("recommendations", COLUMNS), expected)


def test_later_commands_accept_result_of_script(duckdb_engine, tmp_path):
    source = duckdb_engine.create_source(generate_ratings(3))
    fetch_script_lists(source, tmp_path)
    assert len(ssnm_sql.recommend(source, warehouse=tmp_path).recommendations) > 0
    assert ssnm_sql.run(source, warehouse=tmp_path).status == "succeeded"


def test_render_rejects_action_column():
    with pytest.raises(ssnm_sql.InputError, match="does not support --action-col"):
        ssnm_sql.render(SAMPLE.with_name("events.csv"), action_col="action", target_action="buy")
