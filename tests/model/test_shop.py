"""Actions, baskets, the item catalog and repurchases."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import learned_oracle, oracle
from support.harness import PAPER_OPTIONS, SMALL, assert_rows_equal, generate_ratings

from ssnm_sql import InputError

ACTIONS = {"action_col": "action", "target_action": "buy"}
ROWS = generate_ratings(50, users=40, items=30)
FAMILY = {f"i{item}": None if item == 3 else "bags" if item > 7 else f"f{item % 3}" for item in range(30)}


def generate_funnel_events(seed):
    """Generate events in which views and carts predict purchases, and likes do not."""
    generator, events = random.Random(seed), []
    for user in (f"u{number}" for number in range(60)):
        viewed = generator.sample([f"i{item}" for item in range(40)], 7)
        events += [(user, item, "view") for item in viewed] + [(user, item, "cart") for item in viewed[:3]]
        events += [(user, item, "buy") for item in (*viewed[: generator.randrange(4)], f"i{generator.randrange(40)}")]
        events += [(user, f"i{generator.randrange(40)}", "like") for _ in range(6)]
    return events


def create_item_catalog(harness, extra=()):
    rows = [(item, family, 1.0 + int(item[1:]), int(item[1:]) % 5 > 0) for item, family in FAMILY.items()]
    return harness.create_source([*rows, *extra], columns=("item_id", "family", "price", "in_stock"))


def get_lists(result):
    return [row[:4] for row in result.recommendations]


@pytest.mark.parametrize("plan", ["plain", "broadcast"])
def test_several_actions_equal_the_oracle(engine, plan):
    events = generate_funnel_events(1)
    source = engine.create_source(events, columns=("user_id", "item_id", "action"))
    result = engine.run(source, top_k=8, top_n=6, plan=plan, **ACTIONS)
    expected, weights = learned_oracle.recommend_across_actions(events, "buy", top_n=6, top_k=8)
    assert_rows_equal(get_lists(result), expected)
    assert result.counts["action_weights"] == pytest.approx(weights)
    assert weights["cart"] > weights["view"] > weights["like"] == 0
    assert_rows_equal(
        result.similar, oracle.find_similar_items([e[:2] for e in events if e[2] == "buy"], top_k=8, min_support=2)
    )
    matrix, action_matrices = learned_oracle.split_by_action(events)
    support = action_matrices["view"].T @ action_matrices["buy"]
    with np.errstate(all="ignore"):
        similar = np.nan_to_num(
            learned_oracle.compute_damped_cosine(action_matrices["view"], action_matrices["buy"])
        ) * (support >= 2)
    best = [(i, oracle.sort_by_score(enumerate(row))[:8]) for i, row in enumerate(similar)]
    assert_rows_equal(
        engine.fetch_published(
            "cross_similar_items where action = 'view'", "item_id, similar_item_id, rank, similarity"
        ),
        [(matrix.items[i], matrix.items[j], rank, s) for i, row in best for rank, (j, s) in enumerate(row, 1) if s],
    )


def test_recommend_includes_carted_item_and_excludes_purchase(duckdb_engine):
    columns = ("user_id", "item_id", "action")
    duckdb_engine.run(duckdb_engine.create_source(generate_funnel_events(2), columns), **ACTIONS)
    batch = duckdb_engine.recommend(duckdb_engine.create_source([("new", "i1", "cart"), ("new", "i2", "buy")], columns))
    assert batch.recommendations[0][1::3] == ("i1", "i1")
    assert "i2" not in batch.get_items_for("new")


def test_action_after_purchase_has_no_weight(duckdb_engine):
    events = [(*event, 1_700_000_000 + (event[2] == "buy")) for event in generate_funnel_events(3)]
    events += [(user, item, "review", time + 9) for user, item, action, time in events if action == "buy"][::2]
    source = duckdb_engine.create_source(events, columns=("user_id", "item_id", "action", "timestamp"))
    weights = duckdb_engine.run(source, **ACTIONS).counts["action_weights"]
    assert weights["view"] > weights["review"] == 0


@pytest.mark.parametrize(("target", "message"), [(None, "--target-action.*view"), ("order", "are: buy, cart")])
def test_target_action_must_occur_in_input(duckdb_engine, target, message):
    with pytest.raises(InputError, match=message):
        duckdb_engine.run(
            duckdb_engine.create_source(generate_funnel_events(4), ("user_id", "item_id", "action")),
            action_col="action",
            target_action=target,
        )


@pytest.mark.parametrize("plan", ["plain", "broadcast"])
def test_pairs_are_formed_within_baskets_guests_included(engine, plan):
    lines = [(None if int(order[1:]) % 4 == 0 else f"c{order}", item, order) for order, item, *_ in ROWS]
    # One customer's repeated order is not support, and items in two different orders are not a pair.
    repeated_orders = [("regular", item, order) for order in ("r1", "r2") for item in "XY"] + [("regular", "i1", "r3")]
    source = engine.create_source(lines + repeated_orders, columns=("user_id", "item_id", "invoice"))
    result = engine.with_options(**PAPER_OPTIONS).run(source, basket_col="invoice", min_support=2, top_k=5, plan=plan)
    by_basket = [(order, item) for _, item, order in (*lines, repeated_orders[-1])]
    assert_rows_equal(result.similar, oracle.find_similar_items(by_basket, min_support=2, top_k=5))
    assert {row[0] for row in result.recommendations} == {line[0] for line in lines + repeated_orders} - {None}


@pytest.mark.smoke
def test_basket_is_completed_from_output_directory(engine):
    source, directory = (
        engine.create_source([("c", *row[1::-1]) for row in ROWS], ("user_id", "item_id", "invoice")),
        engine.directory,
    )
    engine.with_options(**PAPER_OPTIONS).run(source, basket_col="invoice", output=directory / "model")
    cart = engine.write_file("cart.csv", "invoice,item_id\nopen,i29\n")
    engine.call_api(
        "recommend", cart, basket_col="invoice", model=directory / "model", output=directory / "fresh", top_n=3
    )
    expected = [row[1] for row in oracle.find_similar_items([row[:2] for row in ROWS], top_k=3) if row[0] == "i29"]
    assert [row["item_id"] for row in engine.call_api("show", user="open", output=directory / "fresh").rows] == expected


@pytest.mark.parametrize("plan", ["plain", "broadcast"])
def test_caps_and_conditions_leave_lists_full(engine, plan):
    eligible_items = [item for item in FAMILY if int(item[1:]) % 5]
    rules = {
        "items": create_item_catalog(engine),
        "items_where": "in_stock",
        "max_per": "family=1",
        "backfill": "popular",
    }
    result = engine.with_options(**PAPER_OPTIONS).run(ROWS, top_k=3, top_n=3, plan=plan, **rules)
    all_rows = oracle.find_similar_items(ROWS, eligible_items=eligible_items)
    assert_rows_equal(result.similar, learned_oracle.apply_cap(all_rows, FAMILY, 1, 3))
    all_rows = oracle.recommend_items(ROWS, top_k=3, top_n=30, eligible_items=eligible_items, backfill=True)
    assert_rows_equal(result.recommendations, learned_oracle.apply_cap(all_rows, FAMILY, 1, 3))


@pytest.mark.slow
@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(1, 3), st.integers(1, 12), st.integers(1, 3))
def test_capped_lists_are_filled_from_every_group(duckdb_engine, seed, max_per_group, top_n, top_k):
    rows, target_users = generate_ratings(seed, users=12, items=30, density=0.25), [f"u{user}" for user in range(14)]
    rules = {
        "items": create_item_catalog(duckdb_engine),
        "items_where": "true",
        "max_per": f"family={max_per_group}",
        "backfill": "popular",
    }
    result = duckdb_engine.with_options(**PAPER_OPTIONS).run(
        rows, top_k=top_k, top_n=top_n, users=target_users, accept_drop=True, **rules
    )
    all_rows = oracle.recommend_items(rows, top_k=top_k, top_n=30, target_users=target_users, backfill=True)
    assert_rows_equal(result.recommendations, learned_oracle.apply_cap(all_rows, FAMILY, max_per_group, top_n))


def test_new_item_gets_fallback_from_its_group(engine):
    items = create_item_catalog(engine, extra=[("new", "f1", 9.0, True)])
    engine.with_options(**PAPER_OPTIONS).run(
        [*ROWS, ("u1", "thin", 1.0, ROWS[0][3])], items=items, items_where="true", fallback_by="family", top_k=4
    )
    group_items = sorted(("i1", "i4", "i7"), key=lambda item: (-sum(row[1] == item for row in ROWS), item))
    actual = engine.fetch_published("similar_items", "item_id, similar_item_id, rank, source")
    assert [row[1::2] for row in actual if row[0] == "new"] == [(item, "fallback") for item in group_items]
    assert {row[3] for row in actual if row[0] != "new"} == {"similar"}


@pytest.mark.parametrize("fallback_by", ["family", "in_stock"])
def test_fallback_respects_cap(engine, fallback_by):
    rows = generate_ratings(51, users=8, items=30, density=0.15)
    rules = {"items_where": "true", "max_per": "family=2", "fallback_by": fallback_by}
    actual = (
        engine.with_options(**PAPER_OPTIONS)
        .run(rows, items=create_item_catalog(engine), top_k=6, top_n=0, **rules)
        .similar
    )
    group = FAMILY if fallback_by == "family" else {item: int(item[1:]) % 5 > 0 for item in FAMILY}
    known = sorted({row[1] for row in rows})
    popular_items = sorted(FAMILY, key=lambda item: (-sum(row[1] == item for row in rows), item not in known, item))
    all_rows = []
    for item in sorted(FAMILY):
        own_rows = [row for row in oracle.find_similar_items(rows) if row[0] == item]
        others = (other for other in popular_items if other not in (item, *(row[1] for row in own_rows)))
        all_rows += own_rows + [(item, other, 0, 0.0, 0) for other in others if group[other] == group[item] is not None]
    assert_rows_equal(actual, learned_oracle.apply_cap(all_rows, FAMILY, 2, 6))


def test_fallback_adds_no_duplicates(duckdb_engine):
    items = duckdb_engine.create_source([(item, "one") for item in "ABCD"], columns=("item_id", "family"))
    similar = duckdb_engine.with_options(**PAPER_OPTIONS).run(SMALL, items=items, fallback_by="family").similar
    assert [(row[1], row[2], row[4]) for row in similar if row[0] == "C"] == [("A", 1, 1), ("B", 2, 0), ("D", 3, 0)]


def test_measures_use_the_two_items_columns(engine):
    text = "select if(i.family <> j.family, support, 0) * least(i.price / j.price, j.price / i.price) as similarity"
    measure = engine.write_file("other_family.sql", text)
    actual = (
        engine.with_options(**PAPER_OPTIONS)
        .run(ROWS, measure=measure, items=create_item_catalog(engine), items_where="true", top_n=0, blocks=2)
        .scores
    )
    price = {item: 1 + int(item[1:]) for item in FAMILY}
    assert actual == pytest.approx(
        {
            (i, j): support * min(price[i], price[j]) / max(price[i], price[j])
            for i, j, _, _, support in oracle.find_similar_items(ROWS)
            if FAMILY[i] and FAMILY[j] and FAMILY[i] != FAMILY[j]
        }
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "'in_stock'.*looks like a flag.*--items-where"),
        ({"items_where": "price > 99"}, "No known item"),
        ({"items_where": "stock"}, "unknown column 'stock'"),
        ({"items_where": "true", "max_per": "famly=2"}, "Did you mean 'family'"),
        ({"items_where": "true", "max_per": "family"}, "COLUMN=N"),
        ({"items_where": "true", "fallback_by": "family", "based_on": "users"}, "--fallback-by.*--based-on users"),
    ],
)
def test_invalid_catalog_rules_are_rejected(duckdb_engine, options, message):
    with pytest.raises(InputError, match=message):
        duckdb_engine.run(ROWS, items=create_item_catalog(duckdb_engine), **options)


@pytest.mark.parametrize("scoring", ["sum", "learned"])
def test_recommend_keeps_the_runs_items_unless_given_new_ones(duckdb_engine, scoring):
    duckdb_engine.with_options(**PAPER_OPTIONS).run(SMALL, items=["A", "B"], scoring=scoring)
    batch = [("u9", "A")]
    assert duckdb_engine.recommend(batch, backfill="popular").get_items_for("u9") == ["B"]
    assert duckdb_engine.recommend(batch, items=["C"]).get_items_for("u9") == ["C"]


def test_recommend_rejects_capped_lists_as_neighbors(duckdb_engine):
    duckdb_engine.run(ROWS, items=create_item_catalog(duckdb_engine), items_where="true", max_per="family=1")
    with pytest.raises(InputError, match="no neighbors for --scoring sum"):
        duckdb_engine.recommend(ROWS, scoring="sum")


def test_recommend_reads_the_models_columns(duckdb_engine):
    source = duckdb_engine.create_source([row[:3] for row in ROWS], columns=("who", "what", "stars"))
    columns = {"user_col": "who", "item_col": "what", "value_col": "stars"}
    expected = duckdb_engine.run(source, scoring="weighted_mean", **columns).recommendations
    assert_rows_equal(duckdb_engine.recommend(source).recommendations, expected)
    with pytest.raises(InputError, match="needs ratings"):
        duckdb_engine.recommend(SMALL)


def test_predict_requires_known_id(duckdb_engine):
    with pytest.raises(InputError, match="None of the 1 pairs"):
        duckdb_engine.call_api("predict", ROWS, pairs=duckdb_engine.create_source([("x", "y")]))
    counts = duckdb_engine.call_api(
        "predict", ROWS, pairs=duckdb_engine.create_source([("x", "i1"), ("u1", "i1")])
    ).counts
    assert (counts["pairs_with_known_user"], counts["pairs_with_known_item"]) == (1, 2)


def generate_grocery_events():
    generator = random.Random(6)
    return [
        (f"u{user}", f"i{item}", 1.0, basket)
        for user in range(25)
        for basket in range(generator.randint(1, 5))
        for item in {generator.choice([user % 4, user % 7, generator.randrange(20)]) for _ in range(4)}
    ]


@pytest.mark.parametrize("option", ["only_seen", "allow_seen"])
def test_repurchases_match_oracle(engine, option):
    result = engine.run(generate_grocery_events(), top_n=6, blocks=2, **{option: True})
    assert_rows_equal(
        get_lists(result),
        learned_oracle.recommend_repurchases(generate_grocery_events(), only_seen=option == "only_seen", top_n=6),
    )


def test_recommend_and_why_reproduce_repurchases(duckdb_engine):
    expected = duckdb_engine.run(generate_grocery_events(), allow_seen=True).recommendations
    own_rows = [row for row in generate_grocery_events() if row[0] == "u1"]
    assert_rows_equal(
        duckdb_engine.recommend(own_rows, allow_seen=True).recommendations, [row for row in expected if row[0] == "u1"]
    )
    for row in duckdb_engine.call_api("show", user="u1", why=True).rows:
        is_own = row["item_id"] in {event[1] for event in own_rows}
        assert (row["why"] == [{"because_item_id": row["item_id"], "share": 1}]) == is_own


def test_seen_items_rank_last_without_repurchases(duckdb_engine):
    seen = {row[:2] for row in ROWS}
    lists = duckdb_engine.run(ROWS, allow_seen=True, top_n=3).recommendations
    assert lists
    assert not [row for row in lists if row[:2] in seen]


def test_evaluation_baselines_respect_cap(duckdb_engine):
    """Both bags are more popular than the cup, but the cap allows only one bag."""
    train = [(user, bag, 1.0, step) for user in "uv" for bag in ("bag1", "bag2") for step in (1, 2)]
    train += [("u", "cup", 1.0, 1)]
    items = duckdb_engine.create_source(
        [("bag1", "bags"), ("bag2", "bags"), ("cup", "cups")], columns=("item_id", "family")
    )
    options = {
        "test": duckdb_engine.create_source([("u", "cup")]),
        "items": items,
        "at": 2,
        "allow_seen": True,
        "min_support": 1,
    }
    for max_per, recall in ((None, 0), ("family=1", 1)):
        baselines = duckdb_engine.call_api("evaluate", train, max_per=max_per, **options).rivals
        assert (baselines["popular"]["recall"], baselines["most_bought"]["recall"]) == (recall, recall)


def test_saved_config_keeps_catalog_rules(duckdb_engine):
    saved, items = duckdb_engine.directory / "best.toml", create_item_catalog(duckdb_engine)
    rules = {"items_where": "in_stock", "max_per": "family=1", "fallback_by": "family"}
    tuning = duckdb_engine.call_api("tune", ROWS, items=items, trials=1, save=saved, **rules)
    assert rules.items() <= tuning.best.items()
    assert duckdb_engine.call_api("evaluate", ROWS, items=items, config=saved).metrics == pytest.approx(
        tuning.trials[0].metrics
    )
    with pytest.raises(InputError, match="--items"):
        duckdb_engine.run(ROWS, config=saved)


def test_cap_and_eligibility_do_not_change_action_scores(duckdb_engine):
    source = duckdb_engine.create_source(generate_funnel_events(5), ("user_id", "item_id", "action"))
    rules = {"items": create_item_catalog(duckdb_engine), "items_where": "in_stock", **ACTIONS}
    all_rows = duckdb_engine.run(source, top_k=4, top_n=30, **rules).recommendations
    capped = duckdb_engine.run(source, top_k=4, top_n=3, max_per="family=1", accept_drop=True, **rules).recommendations
    assert_rows_equal(capped, learned_oracle.apply_cap(all_rows, FAMILY, 1, 3))
    restocked = duckdb_engine.recommend(
        source, top_n=30, items=list(FAMILY), items_where="none", max_per="none", **ACTIONS
    ).recommendations
    assert [row for row in restocked if int(row[1][1:]) % 5 == 0 and row[1] != row[4]]


def test_target_action_requires_action_column(duckdb_engine):
    with pytest.raises(InputError, match="--target-action.*--action-col"):
        duckdb_engine.run([("u", "x"), ("u", "y")], target_action="buy")
