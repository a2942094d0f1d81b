"""--where, on typed and on text columns."""

import pandas as pd
import pytest
from support.samples import DECIMAL_COMMA_ROWS, EXPECTED_EVENTS, HEADER, ROWS, fetch_events, format_delimited

from ssnm_sql import InputError


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_where_prunes_partitions(engine, suffix):
    for day, row in enumerate(ROWS, 8):
        path = engine.write_file(f"in/day={day}/part.{suffix}", format_delimited(rows=[HEADER, row]))
        if suffix == "parquet":
            pd.DataFrame([row], columns=HEADER).to_parquet(path)
    if suffix == "csv":
        # Reading this partition would fail.
        engine.write_file("in/day=1/part.csv", b"\xff\0")
    assert fetch_events(engine, engine.directory / "in", where="day >= 9 and userId <> 'x'")[0] == EXPECTED_EVENTS[1:]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_where_decodes_percent_escaped_partition_values(engine, suffix):
    for city in ("K%C3%B6ln", "Bonn"):
        path = engine.write_file(f"in/user_id={city}/part.{suffix}", "item_id,rating\nx,1\n")
        if suffix == "parquet":
            pd.read_csv(path).to_parquet(path)
    assert [row[0] for row in fetch_events(engine, engine.directory / "in", where="user_id = 'Köln'")[0]] == ["Köln"]


def test_where_compares_text_fields_as_numbers(engine):
    path = engine.write_file("data.csv", format_delimited(";", DECIMAL_COMMA_ROWS))
    assert fetch_events(engine, path, where="""rating > 4 or "movieId" = 'T'""")[0] == [
        EXPECTED_EVENTS[0],
        EXPECTED_EVENTS[2],
    ]


@pytest.mark.parametrize(
    ("condition", "time_format"),
    [
        ("price > cost", None),
        ("price > 9.5", None),
        ("day >= date '2024-01-02'", None),
        ("day > date_sub('2024-01-03', 2)", None),
        ("epoch >= '2024-01-02'", None),
        ("sold >= '2024-01-02'", "d/M/yyyy"),
    ],
)
def test_where_converts_text_to_numbers_and_dates(engine, condition, time_format):
    lines = [
        "user,item,price,cost,day,sold,epoch",
        'a,x,"1,200.00",9,2024-01-02,2/1/2024,1704153600',
        "b,x,9,10,2023-12-31,31/12/2023,1704153599000",
    ]
    path = engine.write_file("data.csv", "\n".join(lines))
    assert [row[0] for row in fetch_events(engine, path, where=condition, time_format=time_format)[0]] == ["a"]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("ratng > 1", "Did you mean 'rating'"),
        ("1 = 1; drop table x", "not one SQL condition"),
        ("rating > 9", "No row"),
    ],
)
def test_invalid_where_condition_is_rejected(duckdb_engine, condition, message):
    with pytest.raises(InputError, match=message):
        fetch_events(duckdb_engine, duckdb_engine.write_file("data.csv", format_delimited()), where=condition)


def test_where_parses_numbers_like_value_column(engine):
    path = engine.write_file("data.csv", 'user,item,value,price\na,x,"1,500","1,500"\nb,x,7,7\n')
    assert fetch_events(engine, path, decimal=".", where="value > 100")[0] == [("a", "x", 1500, None)]
    assert fetch_events(engine, path, decimal=",", where="value < 2")[0] == [("a", "x", 1.5, None)]
    with pytest.raises(InputError, match="--decimal.*1,500"):
        fetch_events(engine, path, binary=True, where="price > 100")


@pytest.mark.parametrize(
    ("condition", "column", "value"),
    [
        ("price > 5", "price", "9 USD"),
        ("not price between 1 and 2", "price", "9 USD"),
        ("cast(price as double) > 5", "price", "9 USD"),
        ("price > cost", "price", "9 USD"),
        ("round(price) > cost * 2", "price", "9 USD"),
        ("day >= '2024-01-01'", "day", "last week"),
        ("year(day) = 2024", "day", "last week"),
        ("paid", "paid", "partly"),
    ],
)
@pytest.mark.slow
def test_where_rejects_text_that_cannot_be_converted(duckdb_engine, condition, column, value):
    path = duckdb_engine.write_file(
        "data.csv", "user,item,price,cost,day,paid\na,x,9,1,2024-01-02,yes\nb,x,9 USD,1,last week,partly\n"
    )
    with pytest.raises(InputError, match=f"data.csv, column '{column}' contains '{value}', but --where expects"):
        fetch_events(duckdb_engine, path, where=condition)
    assert [row[0] for row in fetch_events(duckdb_engine, path, where=f"({condition}) and user <> 'b'")[0]] == ["a"]


@pytest.mark.parametrize("is_typed", [False, True])
def test_where_distinguishes_missing_from_invalid_numbers(engine, is_typed):
    rows = [("a", "x", "5.5"), ("b", "x", ""), ("c", "x", "N/A"), ("d", "x", "free")]
    header = ("user", "item", "price")
    source = (
        engine.create_source(rows, header)
        if is_typed
        else engine.write_file("data.csv", format_delimited(rows=[header, *rows]))
    )
    assert [row[0] for row in fetch_events(engine, source, where="price > 5 or price = 'free'")[0]] == ["a", "d"]
    with pytest.raises(InputError, match="column 'price' contains 'free', but --where expects a number"):
        fetch_events(engine, source, where="price > 5")
