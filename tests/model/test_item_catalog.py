"""Tests of the validation of --items, and of the detection of the id column of --items and --names."""

import json
import re
import shlex

import pytest

from ssnm_sql import InputError

EVENTS = [(user, item) for user in ("u1", "u2", "u3") for item in ("pen", "ink", "pad")] + [("u4", "pen")]
NUMERIC_IDS = {"pen": "1", "ink": "2", "pad": "3"}
NUMERIC_EVENTS = [(user, NUMERIC_IDS[item]) for user, item in EVENTS]


def run_with_catalog(harness, content, events=EVENTS, file_name="items.csv", **options):
    """Run on `events`. `content` is the text of --items, or a source."""
    items = harness.write_file(file_name, content) if isinstance(content, str) else content
    return harness.run(events, items=items, **options)


def write_measure(harness, similarity):
    return harness.write_file("custom.sql", f"select {similarity} as similarity")


def test_conflicting_rows_in_a_filtered_column_are_rejected(engine):
    content = "sku,sellable\npen,yes\nink,yes\npad,yes\nink,no\n"
    with pytest.raises(InputError, match="item 'ink' has conflicting rows: column 'sellable' is 'no' and 'yes'"):
        run_with_catalog(engine, content, items_where="sellable = 'yes'")


@pytest.mark.parametrize("second_value", ["art", ""])
@pytest.mark.parametrize("consumer", ["max_per", "fallback_by", "measure"])
def test_conflicting_rows_in_a_group_column_are_rejected(duckdb_engine, consumer, second_value):
    value = {
        "max_per": "aisle=1",
        "fallback_by": "aisle",
        "measure": write_measure(duckdb_engine, "if(i.aisle = j.aisle, support, 0)"),
    }[consumer]
    with pytest.raises(InputError, match="item 'pad' has conflicting rows: column 'aisle'"):
        run_with_catalog(
            duckdb_engine, f"sku,aisle\npen,desk\nink,desk\npad,desk\npad,{second_value}\n", **{consumer: value}
        )


def test_unused_conflicts_and_invalid_values_are_ignored(engine):
    content = "sku,price,color\npen,9,red\nink,9,red\nink,9,blue\npad,N/A,red\nunsold,call us,red\nunsold,1,red\n"
    assert run_with_catalog(engine, content, items_where="price > 5").get_items_for("u4") == ["ink"]


def test_cap_on_an_array_with_several_values_is_rejected(engine):
    items = engine.create_source([("pen", ["desk"]), ("ink", ["desk", "art"]), ("pad", [])], ("sku", "aisles"))
    with pytest.raises(InputError, match="item 'ink' has several values in the array column 'aisles'.*--max-per"):
        run_with_catalog(engine, items, max_per="aisles=1")


@pytest.mark.parametrize("is_typed", [False, True])
def test_condition_on_non_numeric_text_is_rejected(duckdb_engine, is_typed):
    rows = [("pen", "9"), ("ink", "9 USD"), ("pad", "7")]
    items = (
        duckdb_engine.create_source(rows, ("sku", "price"))
        if is_typed
        else "sku,price\n" + "\n".join(map(",".join, rows))
    )
    with pytest.raises(InputError, match="column 'price' contains '9 USD', but --items-where expects a number"):
        run_with_catalog(duckdb_engine, items, items_where="price > 5")
    assert run_with_catalog(duckdb_engine, items, items_where="price > 5 and price <> '9 USD'").get_items_for("u4") == [
        "pad"
    ]


def test_measure_on_non_numeric_text_is_rejected(engine):
    measure = write_measure(engine, "support * j.price")
    with pytest.raises(InputError, match="column 'price' contains '9 USD', but the measure custom expects a number"):
        run_with_catalog(engine, "sku,price\npen,9\nink,9 USD\npad,\n", measure=measure)


@pytest.mark.parametrize(
    ("name", "available", "unavailable"),
    [
        ("In stock?", "1", "0"),
        ("availability", "in stock", "out of stock"),
        ("stock_quantity", "12", "0"),
        ("status", "Active", "discontinued"),
        ("Is Visible", "TRUE", "FALSE"),
        ("discontinued", "", "yes"),
        ("IsHidden", False, True),
        ("deleted", 0, 1),
    ],
)
def test_suggested_condition_selects_the_available_items(duckdb_engine, name, available, unavailable):
    rows = [("pen", available), ("ink", available), ("pad", unavailable)]
    is_text = isinstance(available, str)
    items = (
        "\n".join(map(",".join, [("sku", name), *rows]))
        if is_text
        else duckdb_engine.create_source(rows, ("sku", name))
    )
    with pytest.raises(InputError, match=f"(?i)Its values are .*'{unavailable}'") as error:
        run_with_catalog(duckdb_engine, items)
    (condition,) = shlex.split(re.search(r"as in --items-where (.*)\. To", str(error.value))[1])
    assert run_with_catalog(duckdb_engine, items, items_where=condition).get_items_for("u4") == ["ink"]


def test_no_condition_is_suggested_for_flags_of_unknown_meaning(engine):
    with pytest.raises(InputError, match="'refill'.*'yes', 'no'.*'status'.*'A', 'X'") as error:
        run_with_catalog(engine, "sku,refill,status\npen,yes,A\nink,yes,A\npad,no,X\n")
    assert "as in" not in str(error.value)


def test_id_column_is_detected_by_its_values(engine):
    result = run_with_catalog(engine, "Handle,Title,Variant SKU\nblack-pen,Pen,pen\nblue-ink,Ink,ink\n")
    assert result.get_items_for("u4") == ["ink"]
    assert result.counts["items_id_column"] == "Variant SKU"


@pytest.mark.parametrize(
    "content",
    ["ID,SKU,Name\n1,pen,Pen\n2,ink,Ink\n", "ID,SKU,Name\n1,,Pen\n2,,Ink\n", "ID,SKU,Name\n1.0,a,P\n2.0,b,I\n"],
)
def test_matching_column_takes_precedence_over_a_known_column_name(duckdb_engine, content):
    assert run_with_catalog(duckdb_engine, content, NUMERIC_EVENTS).get_items_for("u4") == ["2"]


def test_id_column_is_detected_when_the_first_column_is_empty(duckdb_engine):
    assert run_with_catalog(duckdb_engine, "Title,Code\n,pen\n,ink\n").get_items_for("u4") == ["ink"]


def test_quantities_that_match_integer_ids_are_not_the_id_column(duckdb_engine):
    with pytest.raises(InputError, match="None of the 2 ids.*column 'sku'.*--items-id-col"):
        run_with_catalog(duckdb_engine, "sku,pack_size\n71,1\n72,2\n", NUMERIC_EVENTS)


def test_items_id_col_resolves_an_ambiguous_id_column(duckdb_engine):
    content = "Title,Old code,New code\nPen,pen,pen\nInk,ink,pad\n"
    with pytest.raises(InputError, match="'Old code' matches 2, 'New code' matches 2. Set --items-id-col"):
        run_with_catalog(duckdb_engine, content)
    assert run_with_catalog(duckdb_engine, content, items_id_col="New code").get_items_for("u4") == ["pad"]
    with pytest.raises(InputError, match="no column 'Barcode' .--items-id-col"):
        run_with_catalog(duckdb_engine, content, items_id_col="Barcode")


def test_id_column_of_names_is_detected_or_explicit(engine):
    engine.run(EVENTS)
    names = engine.write_file("names.csv", "Title,Artikel,Vendor\nBlue ink,ink,Acme\nNote pad,pad,Acme\n")
    result = engine.call_api("show", user="u4", names=names)
    assert ({row["name"] for row in result.rows}, result.names_id_column) == ({"Blue ink", "Note pad"}, "Artikel")
    assert {row["name"] for row in engine.call_api("show", user="u4", names=names, items_id_col="Vendor").rows} == {
        None
    }


def test_json_arrays_support_array_functions(engine):
    records = [
        {"sku": "pen", "tags": [], "more": {"sizes": [1]}},
        {"sku": "ink", "tags": ["art", "desk"], "more": {"sizes": [1, 2]}},
        {"sku": "pad", "tags": "desk", "more": {"sizes": [2]}},
    ]
    content = "\n".join(map(json.dumps, records))
    condition = "array_contains(tags, 'desk') and array_contains(`more.sizes`, '2')"
    result = run_with_catalog(engine, content, file_name="items.jsonl", items_where=condition)
    assert sorted(result.get_items_for("u4")) == ["ink", "pad"]


@pytest.mark.parametrize("catalog_ids", [["1.0", "2.0"], [1.0, 2.0], ["1", "2.0"]])
@pytest.mark.parametrize("id_type", [str, int])
def test_catalog_ids_match_with_a_zero_fraction(duckdb_engine, id_type, catalog_ids):
    events = [(user, id_type(item)) for user, item in NUMERIC_EVENTS]
    items = duckdb_engine.create_source([(item,) for item in catalog_ids], ("sku",))
    assert run_with_catalog(duckdb_engine, items, events).get_items_for("u4") == [id_type(2)]


def test_auxiliary_ids_match_known_ids_that_have_a_zero_fraction(engine):
    # One item id is not a number, so the input keeps the other ids as they are.
    events = [(user, {"pen": "pen", "ink": "2.0", "pad": "3.0"}[item]) for user, item in EVENTS]
    assert engine.run(events, exclude=[("u4", "3")]).get_items_for("u4") == ["2.0"]
    names = engine.write_file("names.csv", "item_id,name\n2,Ink\n")
    assert engine.call_api("show", item="2", names=names).name == "Ink"


def test_group_values_match_in_any_letter_case(duckdb_engine):
    items = duckdb_engine.create_source([("pen", "art"), ("ink", "Desk "), ("pad", "desk")], ("sku", "aisle"))
    assert len(run_with_catalog(duckdb_engine, items, max_per="aisle=1").get_items_for("u4")) == 1
