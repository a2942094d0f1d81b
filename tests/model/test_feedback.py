"""Seen and preferred are separate facts: low ratings, returns, baskets and negative actions."""

import csv
import re
import time

import pytest
from support import learned_oracle
from support.harness import assert_rows_equal, generate_ratings, run_cli

from ssnm_sql import InputError

ACTIONS = {"action_col": "action", "target_action": "buy"}
ACTION_COLUMNS = ("user_id", "item_id", "action", "timestamp")
ORDER_COLUMNS = ("user_id", "item_id", "order_no", "quantity", "timestamp")
START = 1_700_000_000
DAY = 86_400
# More users rate `flop` than `hit`, but all of them give it one star.
RATINGS = [
    *((f"critic{index}", item, rating) for index in range(6) for item, rating in (("base", 5.0), ("flop", 1.0))),
    *((f"fan{index}", item, 5.0) for index in range(3) for item in ("base", "hit")),
    ("newcomer", "base", 5.0),
    ("skeptic", "base", 2.0),
]


def build_funnel_events():
    """Return events in which 24 users view and cart three items, and buy two of them."""
    events = []
    for index in range(24):
        user, items = f"u{index}", [f"{prefix}{index % 8}" for prefix in "abc"]
        events += [(user, item, action, START + step) for item in items for step, action in enumerate(("view", "cart"))]
        events += [(user, item, "buy", START + 9) for item in items[:2]]
    return events


def test_low_ratings_are_seen_but_not_preferred(engine):
    result = engine.run([*RATINGS, ("mixed", "base", 5.0), ("mixed", "hit", 1.0)], backfill="popular")
    assert (result.counts["min_rating"], result.counts["low_ratings"]) == (2.5, 8)
    assert result.get_items_for("newcomer") == ["hit"]
    assert result.get_items_for("mixed") == []
    assert [row[1:] for row in result.recommendations if row[0] == "skeptic"] == [("hit", 1, 0.0, None)]


@pytest.mark.parametrize("min_rating", ["auto", 4, None])
def test_min_rating_equals_the_oracle(duckdb_engine, min_rating):
    rows = generate_ratings(70, users=50)
    result = duckdb_engine.run(rows, min_rating=min_rating or "none", backfill="trending")
    expected = learned_oracle.recommend_items(rows, min_rating=min_rating, trending=True)
    assert_rows_equal([row[:4] for row in result.recommendations], expected)


@pytest.mark.parametrize(
    ("column", "values", "options", "expected"),
    [
        ("Book-Rating", (2, 8, 10), {}, 5),
        ("stars", (1, 4, 5), {}, 2.5),
        ("rating", (1, 1, 1, 1, 2, 7), {}, None),
        ("rating", (10, 80, 100), {}, None),
        ("operating_hours", (1, 4, 5), {}, None),
        ("rating", (1, 4, 5), {"scoring": "sum"}, None),
        ("rating", (1, 4, 5), {"duplicates": "count"}, None),
        ("score", (1, 4, 5), {"scoring": "sum", "min_rating": 3}, 3),
    ],
)
def test_auto_min_rating_applies_only_to_rating_scales(duckdb_engine, column, values, options, expected):
    source = duckdb_engine.create_source(
        generate_ratings(71, values=values), ("user_id", "item_id", column, "timestamp")
    )
    assert duckdb_engine.run(source, value_col=column, **options).counts.get("min_rating") == expected


def test_measure_on_values_compares_all_ratings_but_scores_only_preferences(duckdb_engine):
    unfiltered = duckdb_engine.run(RATINGS, measure="cosine", min_rating="none").similar
    result = duckdb_engine.run(RATINGS, measure="cosine")
    assert_rows_equal(result.similar, unfiltered)
    assert result.get_items_for("newcomer") == ["hit"]


@pytest.mark.parametrize("scoring", ["baseline", "weighted_mean"])
def test_rating_scorings_use_all_ratings(duckdb_engine, scoring):
    rows, options = generate_ratings(72), {"scoring": scoring, "measure": "pearson_baseline"}
    expected = duckdb_engine.run(rows, **options).recommendations
    assert_rows_equal(duckdb_engine.run(rows, min_rating=3, **options).recommendations, expected)


def test_low_rated_item_is_not_offered_for_repurchase(duckdb_engine):
    assert duckdb_engine.run(RATINGS, only_seen=True).get_items_for("critic0") == ["base"]


def test_recommend_inherits_the_resolved_min_rating(duckdb_engine):
    duckdb_engine.run(RATINGS)
    # Detection on this batch would give a threshold of 1.
    batch = [("low", "base", 2.0), ("other", "hit", 2.0)]
    result = duckdb_engine.recommend(batch, backfill="popular")
    assert result.counts["min_rating"] == 2.5
    assert {row[4] for row in result.recommendations} == {None}
    assert duckdb_engine.recommend(batch, min_rating="none").get_items_for("low") == ["hit"]
    assert duckdb_engine.recommend([("unrated", "base")]).get_items_for("unrated") == ["hit"]
    duckdb_engine.run(RATINGS, min_rating="none")
    assert "min_rating" not in duckdb_engine.recommend(RATINGS).counts


@pytest.mark.parametrize("measure", ["damped_cosine", "cosine"])
def test_tune_trials_equal_evaluate_for_each_scoring(duckdb_engine, measure):
    source = duckdb_engine.create_source(generate_ratings(73, users=60))
    for trial in duckdb_engine.call_api("tune", source, measure=measure, at=3, grid={"scoring": "learned,sum"}).trials:
        evaluation = duckdb_engine.call_api("evaluate", source, measure=measure, at=3, scoring=trial.options["scoring"])
        assert trial.metrics == pytest.approx(evaluation.metrics)
        assert evaluation.counts.get("min_rating") == (2.5 if trial.options["scoring"] == "learned" else None)


def test_tune_saves_min_rating_none(duckdb_engine):
    tuning = duckdb_engine.call_api("tune", generate_ratings(73), trials=1, min_rating="none")
    assert tuning.best["min_rating"] == "none"


def test_explicit_min_rating_filters_test_pairs(duckdb_engine):
    test = duckdb_engine.create_source([("newcomer", "hit", 5.0), ("newcomer", "flop", 1.0)])
    evaluation = duckdb_engine.call_api("evaluate", RATINGS, test=test, min_rating=3)
    assert (evaluation.counts["test_pairs"], evaluation.metrics["recall"]) == (1, 1)


def test_summary_shows_min_rating(duckdb_engine):
    output = run_cli(
        "run", duckdb_engine.create_source(RATINGS), "--min-rating", "3", "--output", duckdb_engine.directory / "out"
    ).stdout
    assert re.search(r"(?m)^.*\b7 .*ratings.*seen", output)
    assert re.search(r"(?m)^.*rating.*\b3\b", output, re.IGNORECASE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_rating": "high"}, "--min-rating.*auto"),
        ({"min_rating": 3, "binary": True}, "--min-rating 3 requires ratings"),
        ({"min_rating": 6}, "below --min-rating 6"),
        ({"negative_action": "return"}, "requires --action-col"),
    ],
)
def test_invalid_feedback_options_are_rejected(duckdb_engine, options, message):
    with pytest.raises(InputError, match=message):
        duckdb_engine.run(RATINGS, **options)


def test_movielens_recommendations_cite_no_low_rating(duckdb_engine, shared):
    path = shared / "data/movielens-small/ratings.csv"
    with path.open() as file:
        ratings = {(row["userId"], row["movieId"]): float(row["rating"]) for row in csv.DictReader(file)}
    rows = duckdb_engine.run(path).recommendations
    assert len(rows) > 6000
    assert min(ratings[str(user), str(cited)] for user, _, _, _, cited in rows) >= 2.5
    assert not {(str(user), str(item)) for user, item, *_ in rows} & ratings.keys()


def test_baskets_are_keyed_by_user_and_basket_id(engine):
    orders = {"ann": ("1", "tea cup"), "bob": ("2", "tea cup"), "cy": ("1", "saw axe"), "di": ("2", "saw axe")}
    rows = [(user, item, order) for user, (order, items) in orders.items() for item in items.split()]
    result = engine.run(engine.create_source(rows, ORDER_COLUMNS), basket_col="order_no")
    assert result.counts["baskets"] == 4
    assert result.scores.keys() == {("tea", "cup"), ("cup", "tea"), ("saw", "axe"), ("axe", "saw")}


def test_recommend_rejects_a_basket_id_of_two_users(duckdb_engine):
    rows = [(user, item, "1") for user in ("ann", "bob") for item in ("tea", "cup")]
    source = duckdb_engine.create_source(rows, ORDER_COLUMNS)
    duckdb_engine.run(source)
    with pytest.raises(InputError, match="basket '1' of column 'order_no' belongs to 2 users"):
        duckdb_engine.recommend(source, basket_col="order_no")


def test_return_in_another_basket_cancels_its_purchase(engine):
    rows = []
    for user in ("ann", "bob"):
        rows += [(user, item, "1", 2 if item == "partial" else 1, START) for item in ("base", "partial", "returned")]
        rows += [(user, item, "1", 1, START) for item in ("rebought", "kept")]
        rows += [(user, item, "credit", -1, START + DAY) for item in ("partial", "returned", "rebought")]
        rows += [(user, item, "2", 1, START + 2 * DAY) for item in ("rebought", "later", "kept")]
        rows += [(user, "kept", "credit2", -1, START + 3 * DAY)]
    pairs = engine.run(engine.create_source(rows, ORDER_COLUMNS), basket_col="order_no").scores
    assert {other for item, other in pairs if item == "base"} == {"partial", "kept"}
    assert {other for item, other in pairs if item == "later"} == {"rebought"}


@pytest.mark.parametrize("times", ["ordered", "equal", "missing"])
def test_action_after_the_target_gains_no_weight(duckdb_engine, times):
    events = build_funnel_events()
    review_time = START + (9 if times == "equal" else DAY)
    events += [(f"u{index}", f"a{index % 8}", "review", review_time) for index in range(24)]
    events += [("u0", "a0", "buy", START + 2 * DAY)]
    source = duckdb_engine.create_source(events, ACTION_COLUMNS[: 3 if times == "missing" else 4])
    weights = duckdb_engine.run(source, **ACTIONS).counts["action_weights"]
    assert weights["review"] <= 1 / 24 < weights["cart"]


def test_action_names_match_in_any_letter_case(duckdb_engine):
    events = build_funnel_events()
    expected = duckdb_engine.run(duckdb_engine.create_source(events, ACTION_COLUMNS), **ACTIONS).recommendations
    mixed = [(*row[:2], row[2].upper() if row[0] == "u1" else row[2].title(), row[3]) for row in events]
    result = duckdb_engine.run(duckdb_engine.create_source(mixed, ACTION_COLUMNS), **ACTIONS)
    assert_rows_equal(result.recommendations, expected)
    assert result.counts["action_weights"].keys() == {"Cart", "View"}
    assert_rows_equal(
        duckdb_engine.recommend(duckdb_engine.create_source(events, ACTION_COLUMNS)).recommendations, expected
    )
    lower, upper = (
        duckdb_engine.call_api("evaluate", duckdb_engine.create_source(rows, ACTION_COLUMNS), split="random", **ACTIONS)
        for rows in (events, mixed)
    )
    assert upper.metrics == pytest.approx(lower.metrics)


def build_negative_events():
    """Return the funnel, and three users whose histories include negative actions."""
    histories = {
        "remover": [("a1", "cart"), ("a2", "cart"), ("a2", "Remove_From_Cart")],
        "undecided": [("a2", "cart"), ("a2", "remove_from_cart"), ("a2", "cart")],
        "returner": [("a1", "view"), ("a3", "buy"), ("a3", "return"), ("b1", "return")],
    }
    extra = [(user, *event, START + step) for user, events in histories.items() for step, event in enumerate(events)]
    return build_funnel_events() + extra


def test_latest_negative_action_excludes_the_item_and_removes_it_from_the_profile(engine):
    source = engine.create_source(build_negative_events(), ACTION_COLUMNS)
    result = engine.run(source, negative_action=["remove_from_cart", "return"], **ACTIONS)
    assert result.get_items_for("remover") == ["a1", "b1"]
    assert result.get_items_for("undecided") == ["a2", "b2"]
    assert result.get_items_for("returner") == ["a1"]
    assert result.counts["negative_actions"] == {"remove_from_cart": 2, "return": 2}


def test_recommend_inherits_negative_actions(duckdb_engine):
    source = duckdb_engine.create_source(build_negative_events(), ACTION_COLUMNS)
    expected = duckdb_engine.run(source, negative_action=["remove_from_cart", "return"], **ACTIONS).recommendations
    assert_rows_equal(duckdb_engine.recommend(source).recommendations, expected)


@pytest.mark.parametrize("scoring", ["learned", "sum"])
def test_rejected_items_stay_excluded_under_allow_seen_and_backfill(duckdb_engine, scoring):
    options = {
        "negative_action": ["remove_from_cart", "return"],
        "allow_seen": True,
        "backfill": "popular",
        "top_n": 30,
    }
    result = duckdb_engine.run(
        duckdb_engine.create_source(build_negative_events(), ACTION_COLUMNS), scoring=scoring, **options, **ACTIONS
    )
    assert "a2" not in result.get_items_for("remover")
    assert not {"a3", "b1"} & set(result.get_items_for("returner"))


def test_negative_looking_action_stops_the_run_until_named_or_filtered(duckdb_engine):
    source = duckdb_engine.create_source(build_negative_events(), ACTION_COLUMNS)
    with pytest.raises(InputError, match="look negative.*--negative-action 'return'"):
        duckdb_engine.run(source, negative_action="remove_from_cart", **ACTIONS)
    with pytest.raises(InputError, match="both --target-action and --negative-action"):
        duckdb_engine.run(source, negative_action="BUY", **ACTIONS)
    assert duckdb_engine.run(
        source, negative_action="remove_from_cart", where="action <> 'return'", **ACTIONS
    ).recommendations


@pytest.mark.parametrize("column", ["stars", "star_rating", "Book-Rating"])
def test_other_rating_columns_are_detected(duckdb_engine, column):
    source = duckdb_engine.create_source(generate_ratings(3), ("user_id", "item_id", column))
    assert duckdb_engine.run(source).counts["min_rating"] == 2.5


def test_negative_action_in_unused_column_is_rejected(engine):
    rows = [(user, item, "buy") for user, item, *_ in generate_ratings(3)] + [("u1", "i1", "Return")]
    source = engine.create_source(rows, ("user_id", "item_id", "event"))
    with pytest.raises(InputError, match="Column 'event' .* Return.*--action-col 'event'"):
        engine.run(source)
    assert engine.run(source, where="event = 'buy'", top_n=0).counts["rows_kept"] == len(rows) - 1


def test_repeated_order_numbers_of_guests_are_rejected(engine):
    stores = {0: ("tea", "mug"), 30: ("nails", "hammer")}
    rows = [
        (order, item, 1_700_000_000 + 86_400 * (day + order))
        for day, items in stores.items()
        for order in range(5)
        for item in items
    ]
    with pytest.raises(InputError, match="5 of 5 guest baskets .* 'order_no'"):
        engine.run(engine.create_source(rows, ("order_no", "item_id", "timestamp")), basket_col="order_no")


def test_order_dated_after_current_time_is_an_outlier(duckdb_engine):
    rows = generate_ratings(3, users=150)
    next_year = int(time.time()) + 365 * 86_400
    shift = next_year - 400 * 86_400 - max(row[3] for row in rows)
    rows = [(*row[:3], row[3] + shift) for row in rows]
    counts = duckdb_engine.run(rows + [("u1", f"i{item}", 5.0, next_year) for item in range(8)]).counts
    assert counts["newest_time"] == max(row[3] for row in rows)
