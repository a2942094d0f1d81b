"""`recommend` applies the rules of the model's run, from data that the run stored."""

import json

import pandas as pd
import pytest
from support.harness import assert_rows_equal, generate_ratings, run_cli

from ssnm_sql import InputError

COLUMNS = ("user_id", "item_id", "quantity", "timestamp")
ORDERS = generate_ratings(3)
# Repurchases, for --allow-seen and --only-seen.
ORDERS += [(user, item, quantity, time + 10_000_000) for user, item, quantity, time in ORDERS[::2]]
# This user's item has no neighbors, so only --backfill produces a list.
ORDERS += [("isolated", "i99", 1.0, 1_700_000_000)]
ITEM_CATALOG = pd.DataFrame(
    {
        "item_id": [f"i{index}" for index in range(1, 14)],
        "family": [index % 5 for index in range(1, 14)],
        "price": range(1, 14),
    }
)
EXCLUSIONS = pd.DataFrame([(f"u{index}", f"i{8 + index % 6}") for index in range(30)], columns=COLUMNS[:2])
RULES = {
    "items": ITEM_CATALOG,
    "items_where": "price <> 7",
    "max_per": "family=1",
    "exclude": EXCLUSIONS,
    "backfill": "popular",
}


def write_orders(harness, rows=ORDERS):
    return harness.create_source(rows, COLUMNS)


def list_pairs(result):
    return [row[:2] for row in result.recommendations]


def test_recommend_reproduces_run_with_dataframe_rules(engine):
    source = write_orders(engine)
    expected = engine.run(source, **RULES).recommendations
    result = engine.recommend(source)
    assert_rows_equal(result.recommendations, expected)
    assert result.record.settings["inherited_rules"] == list(RULES)


@pytest.mark.parametrize("option", ["allow_seen", "only_seen"])
def test_recommend_inherits_seen_option(duckdb_engine, option):
    source = write_orders(duckdb_engine)
    expected = duckdb_engine.run(source, **{option: True}).recommendations
    assert_rows_equal(duckdb_engine.recommend(source).recommendations, expected)
    seen_pairs = {row[:2] for row in ORDERS}
    assert seen_pairs & {row[:2] for row in expected}
    assert not seen_pairs & set(list_pairs(duckdb_engine.recommend(source, **{option: False})))


@pytest.mark.parametrize(
    ("overrides", "equivalent"),
    [
        ({"exclude": "none"}, {}),
        ({"exclude": EXCLUSIONS[:3]}, {}),
        ({"max_per": "none"}, {}),
        ({"max_per": "Family=2"}, {}),
        ({"items_where": "none"}, {}),
        ({"items_where": "true"}, {}),
        ({"items": "none"}, {"items_where": None, "max_per": None}),
        ({"items": ITEM_CATALOG[:9]}, {}),
        ({"backfill": "none"}, {}),
        ({"only_seen": True}, {"backfill": "none"}),
    ],
)
@pytest.mark.slow
def test_override_changes_only_its_rule(duckdb_engine, overrides, equivalent):
    source = write_orders(duckdb_engine)
    # Summed similarities do not depend on the rules, so a run with the overridden rules is the reference.
    expected = duckdb_engine.run(source, **RULES | overrides | equivalent, scoring="sum").recommendations
    assert duckdb_engine.run(source, **RULES, scoring="sum").recommendations != expected
    assert_rows_equal(duckdb_engine.recommend(source, **overrides).recommendations, expected)


def test_python_none_does_not_disable_rule(duckdb_engine):
    source = write_orders(duckdb_engine)
    expected = duckdb_engine.run(source, **RULES).recommendations
    none_options = dict.fromkeys(("items", "items_where", "max_per", "exclude"))
    assert_rows_equal(duckdb_engine.recommend(source, **none_options).recommendations, expected)


def test_users_option_is_not_inherited(duckdb_engine):
    source = write_orders(duckdb_engine)
    duckdb_engine.run(source, users=["u1"])
    assert duckdb_engine.recommend(source).get_items_for("u2")


def test_exclusion_of_unknown_user_applies_after_file_is_deleted(engine):
    model_directory = engine.directory / "model"
    rows = [(user, item) for user in (1, 2) for item in (10, 20, 30)]
    exclusions = engine.write_file("exclusions.csv", "user_id,item_id\n99,20\n")
    engine.run(rows, exclude=exclusions, output=model_directory)
    exclusions.unlink()
    # The run's ids are integers, and these are text.
    result = engine.recommend(engine.write_file("batch.csv", "user_id,item_id\n98,10\n99,10\n"), model=model_directory)
    assert list_pairs(result) == [("98", 20), ("98", 30), ("99", 30)]


def test_empty_exclusions_are_inherited(duckdb_engine):
    source = write_orders(duckdb_engine)
    expected = duckdb_engine.run(
        source, exclude=duckdb_engine.write_file("exclusions.csv", "user_id,item_id\n")
    ).recommendations
    assert_rows_equal(duckdb_engine.recommend(source).recommendations, expected)


@pytest.mark.parametrize(
    ("run_options", "overrides", "message"),
    [
        (RULES, {"items_where": "price > 3"}, "--items-where differs.*Pass --items"),
        (RULES, {"max_per": "price=1"}, "--max-per differs.*Pass --items"),
        (RULES, {"items": ITEM_CATALOG[["item_id", "price"]]}, "family.*inherited.*--max-per none"),
        (RULES, {"basket_col": "user_id"}, "--basket-col.*--exclude none"),
        ({}, {"max_per": "family=1"}, "--max-per.*--items"),
        ({"only_seen": True}, {"backfill": "popular"}, "--no-only-seen"),
    ],
)
def test_inapplicable_rule_is_rejected(duckdb_engine, run_options, overrides, message):
    source = write_orders(duckdb_engine)
    duckdb_engine.run(source, **run_options)
    with pytest.raises(InputError, match=message):
        duckdb_engine.recommend(source, **overrides)


@pytest.mark.slow
def test_command_line_disables_rules(duckdb_engine):
    source, model_directory = write_orders(duckdb_engine), duckdb_engine.directory / "model"
    duckdb_engine.run(source, **RULES, allow_seen=True, output=model_directory)
    flags = ["--items", "none", "--exclude", "none", "--backfill", "none", "--no-allow-seen", "--json"]
    process = run_cli(
        "recommend", source, "--model", model_directory, "--output", duckdb_engine.directory / "fresh", *flags
    )
    settings = json.loads(process.stdout)["settings"]
    assert (settings["inherited_rules"], settings["max_per"], settings["allow_seen"]) == ([], None, False)
