"""Tests of which input rows become events, and of id normalization."""

import duckdb
import pytest
from support.samples import fetch_events, open_events

import ssnm_sql

HEADER = "user_id,item_id,rating,timestamp\n"
PAIRED_RATINGS = "".join(f"u{user},{item},5,2024-05-01\n" for user in range(3) for item in ("pen", "ink"))


@pytest.mark.parametrize(
    ("row", "options", "expected_items"),
    [
        ("ink,,2024-05-02", {}, []),
        ("ink,good,2024-05-02", {"max_bad_share": 0.2}, []),
        ("ink,,2024-07-01", {"until": "2024-06-01"}, ["ink"]),
    ],
)
def test_row_without_usable_value_marks_item_as_seen(engine, row, options, expected_items):
    path = engine.write_file(
        "ratings.csv", f"{HEADER}{PAIRED_RATINGS}owner,pen,5,2024-05-01\nowner,{row}\nnew,pen,5,2024-05-01\n"
    )
    result = engine.run(path, **options)
    assert result.get_items_for("owner") == expected_items
    assert result.get_items_for("new") == ["ink"]


def test_zero_fraction_is_dropped_where_every_id_is_a_whole_number(engine):
    path = engine.write_file("orders.csv", "user,item\n17.0,1.0\n17,2.5\n-3.00,1.0\n007,1.0\n,2.5\n")
    rows, counts = fetch_events(engine, path, "user_id, item_id")
    assert rows == [("-3", "1.0"), ("007", "1.0"), ("17", "1.0"), ("17", "2.5")]
    assert counts["notes"]["such as"] == "user '-3', item '1.0'"


def test_floating_point_ids_become_integers_where_every_id_is_a_whole_number(engine):
    rows = [(12_345_678_901.0, 1.0), (17.0, 2.5), (float("nan"), 1.0)]
    with open_events(engine, rows) as (_, _, events):
        assert [events.columns[role].sql_type for role in ("user", "item")] == ["bigint", "double"]
    assert fetch_events(engine, rows, "cast(user_id as string) as id, item_id")[0] == [
        ("12345678901", 1.0),
        ("17", 2.5),
    ]


def test_published_ids_have_no_zero_fraction(duckdb_engine):
    path = duckdb_engine.write_file("orders.csv", "user,item\n1.0,10.0\n1.0,20.0\n2.0,10.0\n2.0,20.0\n3.0,10.0\n")
    assert duckdb_engine.run(path).get_items_for("3") == ["20"]


def test_placeholder_user_ids_count_as_missing(engine):
    placeholders = ["guest", "Guest", "ANONYMOUS", "unknown", "undefined", "(not set)", "-1", "nan", "null"]
    user_ids = ["0", "Nan", "guest-7", "u1"]
    rows, counts = fetch_events(engine, [(user_id, "guest") for user_id in placeholders + user_ids], "user_id")
    assert ([row[0] for row in rows], counts["dropped_no_user"]) == (user_ids, len(placeholders))
    assert fetch_events(engine, [(-1, 5), (-2, 5), (0, 5)], "user_id")[0] == [(-2,), (0,)]


def test_placeholder_user_adds_no_support(duckdb_engine):
    rows = [("Guest", "pen"), ("Guest", "ink"), ("ann", "pen"), ("ann", "ink")]
    rows += [(user, item) for user in ("bob", "cy") for item in ("cup", "tea")]
    assert set(duckdb_engine.run(rows).scores) == {("cup", "tea"), ("tea", "cup")}


@pytest.mark.parametrize("zero", [0, "000"])
def test_user_zero_counts_as_missing_only_with_a_disproportionate_row_share(engine, zero):
    rows = [(type(zero)(user), 1) for user in range(1, 41)]
    assert fetch_events(engine, [*rows, *[(zero, 2)] * 30])[1]["dropped_no_user"] == 30
    assert fetch_events(engine, [*rows, *[(zero, 2)] * 3])[1]["dropped_no_user"] == 0


@pytest.mark.parametrize(("header", "basket_col"), [("order_id,product_id\n", "order_id"), ("", "1")])
def test_baskets_need_no_user_column(engine, header, basket_col):
    path = engine.write_file("lines.csv", f"{header}o1,p1\no1,p2\no2,p1\n,p2\n")
    rows, counts = fetch_events(engine, path, "basket_id, item_id, user_id", basket_col=basket_col)
    assert rows == [("o1", "p1", None), ("o1", "p2", None), ("o2", "p1", None)]
    assert (counts["guest_rows"], counts["dropped_no_user"]) == (3, 1)
    assert "--user-col" in counts["notes"]["users"]


def test_baskets_without_users_produce_similar_items(engine):
    path = engine.write_file("lines.csv", "order_id,product_id\no1,pen\no1,ink\no2,pen\no2,ink\no3,cup\n")
    result = engine.run(path, basket_col="order_id")
    assert (set(result.scores), result.recommendations) == ({("pen", "ink"), ("ink", "pen")}, [])


def test_rendered_script_drops_zero_fraction_like_a_run(duckdb_engine, tmp_path):
    path = duckdb_engine.create_source([("1.0", "10.0"), ("1.0", "A"), ("2.0", "10.0"), ("2.0", "A"), ("3.0", "10.0")])
    statements = ssnm_sql.render(path, warehouse=tmp_path, schema="rendered")
    with duckdb.connect() as connection:
        for statement in statements:
            connection.execute(statement)
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        assert connection.sql("select user_id, item_id from rendered.recommendations").fetchall() == [("3", "A")]
        assert ("10.0",) in connection.sql("select item_id from rendered.similar_items").fetchall()
