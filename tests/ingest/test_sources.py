"""Tests of tables, DataFrames and typed files as sources, and of row accounting."""

from decimal import Decimal

import pandas as pd
import pytest
from support.harness import PAPER_OPTIONS, SMALL
from support.samples import fetch_events, open_events

from ssnm_sql import InputError
from ssnm_sql.cli.input_summary import format_column_lines


@pytest.mark.smoke
def test_row_counts_account_for_every_row(any_mode):
    lines = [
        "a,x,1",
        "a,x,3",
        "a,y,0",
        "b,x,2",
        "b,y,-1",
        "b,z,1",
        ",x,1",
        "NULL,y,1",
        "c,,1",
        "c,x,",
        "c,y,1d",
        "c,z,1_0",
        "c,w,inf",
    ]
    path = any_mode.write_file("data.csv", "\n".join(["user,item,value", *lines]))
    result = any_mode.run(path, max_bad_share=0.25, **PAPER_OPTIONS)
    expected = {
        "rows_read": 13, "dropped_no_user": 2, "dropped_no_item": 1, "dropped_no_value": 1, "dropped_bad_value": 3,
        "rows_merged": 1, "interactions": 5, "zero_values": 1, "negative_values": 1,
    }  # fmt: skip
    assert {name: result.counts[name] for name in expected} == expected
    # A return marks its item as seen, but is in neither a pair nor the user profile.
    assert set(result.scores) == {("x", "z"), ("z", "x")}
    assert [row[:2] for row in result.recommendations] == [("a", "z")]


@pytest.mark.parametrize(
    ("duplicates", "expected_value"), [("max", 5), ("sum", 9), ("mean", 3), ("count", 3), ("last", 3)]
)
def test_duplicates_option_merges_repeated_events(duckdb_engine, duplicates, expected_value):
    rows = [("u", "A", 1, 10), ("u", "A", 3, 30), ("u", "A", 5, 20), ("u", "B", 1, 10)]
    measure = duckdb_engine.write_file("value.sql", "select sum(value_i) as similarity")
    assert (
        duckdb_engine.run(rows, measure=measure, duplicates=duplicates, **PAPER_OPTIONS).scores["A", "B"]
        == expected_value
    )


def test_duplicates_last_keeps_the_newest_value(engine):
    rows = [("u", "A", 1, 30), ("u", "A", 3, 30), ("u", "A", 5, 20), ("u", "B", 1, 10)]
    measure = engine.write_file("value.sql", "select sum(value_i) as similarity")
    assert engine.run(rows, measure=measure, duplicates="last", top_n=0, **PAPER_OPTIONS).scores["A", "B"] == 3


@pytest.mark.parametrize("one", [1, Decimal("1.0"), True, "1"])
def test_values_of_any_type_are_doubles(engine, one):
    assert fetch_events(engine, [(*row, one) for row in SMALL])[0][0] == ("u1", "A", 1.0, None)


def test_typed_ids_keep_their_type_and_missing_users_are_dropped(engine):
    rows, counts = fetch_events(engine, [(1.0, 2**60), (float("nan"), 1), (None, 1)])
    assert (rows, counts["dropped_no_user"]) == ([(1.0, 2**60, 1.0, None)], 2)


@pytest.mark.smoke
def test_views_and_dataframes_yield_the_same_events(engine):
    frame = pd.DataFrame(SMALL, columns=["user_id", "item_id"])
    expected = fetch_events(engine, SMALL)[0]
    values = ", ".join(f"('{user}', '{item}')" for user, item in SMALL)
    engine.run_sql(f"create schema if not exists {engine.schema}")
    engine.run_sql(f"create view {engine.schema}.orders as select * from (values {values}) as t(user_id, item_id)")
    catalog = "spark_catalog" if engine.name == "spark" else "memory"
    assert fetch_events(engine, f"{catalog}.{engine.schema}.orders")[0] == expected
    assert fetch_events(engine, engine.session.sql(f"select * from {engine.schema}.orders"))[0] == expected
    assert fetch_events(engine, frame)[0] == expected
    with pytest.raises(InputError, match="No file, table or view"):
        fetch_events(engine, f"{engine.schema}.order")


def test_special_characters_in_ids_names_and_paths_are_escaped(engine):
    special_ids = [
        "it's",
        'say "hi"',
        "`tick`",
        "a b; drop table x --",
        "{{ 7*7 }}",
        "{% raw %}",
        "${env:HOME}",
        "back\\slash",
        "$first_key",
    ]
    user, item = "who's `it`; {{ x }} ${a}", 'wh"at'
    directory = engine.directory / "it's a `dir`; {{ x }} ${y} %20"
    directory.mkdir()
    pd.DataFrame({user: "u", item: special_ids}).to_parquet(directory / "in.parquet")
    result = engine.with_options(min_support=1).run(
        directory / "in.parquet", user_col=user, item_col=item, where="`wh\"at` <> '{{ 1 }}'"
    )
    assert {row[0] for row in result.similar} == set(special_ids)
    assert engine.call_api("runs").runs[0].columns == {"user": user, "item": item}
    for name in special_ids[::2]:
        assert engine.call_api("show", item=name).rows[0]["item_id"] == name
    engine.with_options(min_support=1).run(
        directory / "in.parquet", user_col=user, item_col=item, output=directory / "out"
    )
    assert set(pd.read_parquet(directory / "out/similar_items.parquet").item_id) == set(special_ids)


def write_daily_parquet(engine, *days):
    """Write each of `days` as a Parquet file, and return their directory."""
    (engine.directory / "in").mkdir()
    for number, day in enumerate(days):
        pd.DataFrame(day).to_parquet(engine.directory / "in" / f"day{number}.parquet")
    return engine.directory / "in"


def test_parquet_files_with_different_schemas_keep_their_ids(any_mode):
    large_id = 1234567890123456781
    directory = write_daily_parquet(
        any_mode,
        {"user_id": [], "item_id": [], "rating": []},
        {"user_id": [large_id, large_id + 1], "item_id": ["x", "y"], "rating": [1, 2]},
        {"Item_ID": ["x"], "user_id": pd.array([5], "int32"), "rating": [0.5], "ts": [1_700_000_000]},
    )
    assert fetch_events(any_mode, directory)[0] == [
        (5, "x", 0.5, 1.7e9),
        (large_id, "x", 1, None),
        (large_id + 1, "y", 2, None),
    ]
    assert fetch_events(any_mode, directory, where="ts > 0")[0] == [(5, "x", 0.5, 1.7e9)]


def test_parquet_files_with_conflicting_id_types_are_rejected(engine):
    directory = write_daily_parquet(engine, {"user_id": [1], "item_id": [1]}, {"user_id": [5, None], "item_id": [1, 2]})
    with pytest.raises(InputError, match="'user_id' is bigint in .*day0.*double in .*day1"):
        fetch_events(engine, directory)


def test_parquet_file_without_an_id_column_is_rejected(duckdb_engine):
    directory = write_daily_parquet(duckdb_engine, {"user_id": [1], "item_id": [1]}, {"customer": [5], "item_id": [1]})
    with pytest.raises(InputError, match="day1.parquet lacks the column 'user_id'"):
        fetch_events(duckdb_engine, directory)


def test_partition_column_is_usable_as_time_without_a_header(engine):
    engine.write_file("in/dt=2024-01-01/000000_0", "u\x01x\x014\n")
    assert fetch_events(engine, engine.directory / "in", time_col="dt")[0] == [("u", "x", 4, 1_704_067_200)]


def test_missing_value_markers_are_not_item_ids(duckdb_engine):
    rows, counts = fetch_events(
        duckdb_engine, duckdb_engine.write_file("data.csv", "user,item\na,nan\na,None\na,nano\n")
    )
    assert ([row[1] for row in rows], counts["dropped_no_item"]) == (["nano"], 2)


def test_id_over_the_length_limit_is_invalid(engine):
    rows = [("u", "x" * 2048), ("u", "y" * 2049)]
    with pytest.raises(InputError, match="an id of over 2,048 bytes"):
        fetch_events(engine, rows)
    assert fetch_events(engine, rows, max_bad_share=0.5)[0] == [(*rows[0], 1, None)]


def test_ids_with_a_collation_are_rejected(spark):
    if spark.session.version < "4":
        pytest.skip("Collations came with Spark 4")
    with pytest.raises(InputError, match="utf8_lcase.*lower\\(item_id\\)"):
        fetch_events(spark, spark.session.sql("select 'u' as user_id, 'A' collate utf8_lcase as item_id"))


def test_invoice_export_is_read_without_options(duckdb_engine):
    lines = ["CustomerID,StockCode,Quantity,InvoiceDate", "1,A,2,2024-01-01", "1,A,-2,2024-01-02", "1,B,1,2024-01-02"]
    path = duckdb_engine.write_file("data.csv", "\n".join(lines))
    with open_events(duckdb_engine, path) as (_, _, events):
        assert (events.columns["value"].name, events.columns["time"].name) == ("Quantity", "InvoiceDate")
        assert (events.duplicates, events.has_dates) == ("sum", True)
    with open_events(duckdb_engine, path, duplicates="max") as (_, _, events):
        assert events.duplicates == "max"
    with open_events(duckdb_engine, SMALL) as (_, _, events):
        assert (events.duplicates, events.has_dates) == ("max", False)


def test_actions_and_baskets_are_read_only_when_named(engine):
    path = engine.write_file("data.csv", "user,item,event,order\na,x,buy,1\na,y,,1\n,y,view,2\n,z,buy,\nb,x,view,\n")
    rows, counts = fetch_events(
        engine, path, "user_id, item_id, action, basket_id", action_col="event", basket_col="order"
    )
    assert rows == [("a", "x", "buy", "1"), ("b", "x", "view", None), (None, "y", "view", "2")]
    assert [counts[name] for name in ("dropped_no_action", "dropped_no_user", "guest_rows")] == [1, 1, 1]
    assert "actions" not in counts["notes"]
    rows, counts = fetch_events(engine, path, "action, basket_id")
    assert rows == [(None, None)] * 3
    assert "all rows count equally, regardless of their event" in counts["notes"]["actions"]


def test_summary_shows_example_ids_and_a_disproportionate_user(duckdb_engine):
    rows = [(f"{user}", item) for user in range(1, 60) for item in "AB"] + [("0-shop", f"i{n}") for n in range(40)]
    lines = dict(format_column_lines(duckdb_engine.run(rows).record))
    assert lines["  example"] == "user '0-shop', item 'A'"
    assert lines["  top user"].startswith("'0-shop' has 25% of the rows")
    assert "one user" not in fetch_events(duckdb_engine, rows[:100])[1]["notes"]


def test_python_lists_are_sources(duckdb_engine):
    duckdb_engine.create_source = lambda source: source
    assert fetch_events(duckdb_engine, [("a,b", 7, 2), ["c", 8, 1]])[0] == [("a,b", "7", 2, None), ("c", "8", 1, None)]
    with pytest.raises(InputError, match="Each entry.*user, item"):
        fetch_events(duckdb_engine, ["a", "b"])


def test_auxiliary_actions_need_no_value(duckdb_engine):
    path = duckdb_engine.write_file("data.csv", "user,item,event,rating\na,x,view,\na,y,rate,\na,z,rate,4\n")
    rows, counts = fetch_events(duckdb_engine, path, "item_id, value", action_col="event", target_action="rate")
    assert (rows, counts["dropped_no_value"]) == ([("x", 1), ("z", 4)], 1)


def test_preferred_columns_are_used_if_present(duckdb_engine):
    preferred = {"user": "who", "item": "sku", "value": "stars", "action": "deed", "basket": "order"}
    path = duckdb_engine.write_file("data.csv", "who,item_id,stars,deed,rating\na,x,4,buy,2\n")
    assert fetch_events(duckdb_engine, path, "user_id, item_id, value, action", preferred=preferred)[0] == [
        ("a", "x", 4, "buy")
    ]
    assert fetch_events(duckdb_engine, path, "value", preferred=preferred, value_col="rating")[0] == [(2,)]
    assert fetch_events(
        duckdb_engine, duckdb_engine.write_file("bare.csv", "x1,u1\n"), "user_id", preferred={"user": "2", "item": "1"}
    )[0] == [("u1",)]
