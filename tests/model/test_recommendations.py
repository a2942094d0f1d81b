"""Scorings, rules and user-based neighbors."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import oracle
from support.harness import PAPER_OPTIONS, SMALL, assert_rows_equal, generate_ratings

from ssnm_sql import InputError

SCORINGS = ["sum", "weighted_mean", "baseline"]
WITH_RETURNS = (-1, 0, 1, 1, 2, 3, 8)


@pytest.mark.parametrize("scoring", SCORINGS)
def test_scoring_equals_the_oracle(any_mode, scoring):
    rows = generate_ratings(5, values=WITH_RETURNS)
    options = {"scoring": scoring, "top_k": 5, "top_n": 4, "interaction_cut": 6, "max_history": 5}
    result = any_mode.with_options(**PAPER_OPTIONS).run(rows, half_life="20d", baseline_rounds=3, **options)
    assert_rows_equal(result.recommendations, oracle.recommend_items(rows, half_life_days=20, **options))


@pytest.mark.parametrize("scoring", SCORINGS)
def test_user_based_equals_the_oracle(engine, scoring):
    rows = generate_ratings(6)
    options = {"based_on": "users", "measure": "cosine", "top_k": 6, "interaction_cut": 12}
    result = engine.with_options(**PAPER_OPTIONS).run(rows, scoring=scoring, **options)
    assert result.counts["rows_cut"] > 0
    assert_rows_equal(result.similar, oracle.find_similar_items(rows, **options))
    assert_rows_equal(result.recommendations, oracle.recommend_items(rows, scoring=scoring, **options))


def assert_rules_match_oracle(harness, seed, **options):
    rows = generate_ratings(seed, values=WITH_RETURNS)
    target_users = [f"u{user}" for user in range(0, 36, 2)]
    eligible_items = [f"i{item}" for item in range(20) if item % 3]
    excluded = [(f"u{user}", f"i{user * 5 % 14}") for user in range(36)]
    result = harness.with_options(**PAPER_OPTIONS).run(
        rows,
        users=harness.write_file("users.csv", "\n".join(["user_id", *target_users])),
        items=harness.write_file("items.txt", "\n".join(eligible_items)),
        exclude=harness.create_source(excluded),
        backfill="popular",
        accept_drop=True,
        **options,
    )
    rules = {"target_users": target_users, "eligible_items": eligible_items, "excluded": excluded, "backfill": True}
    assert_rows_equal(result.recommendations, oracle.recommend_items(rows, **rules, **options))
    if options.get("based_on") != "users":
        assert_rows_equal(result.similar, oracle.find_similar_items(rows, eligible_items=eligible_items, **options))
    assert result.counts["audience"] == 18
    assert result.counts["audience_matched"] == len({row[0] for row in rows} & set(target_users))


@pytest.mark.parametrize("scoring", ["sum", "weighted_mean"])
def test_all_rules_equal_the_oracle(engine, scoring):
    assert_rules_match_oracle(engine, 7, scoring=scoring, top_k=3, top_n=5)


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.integers(0, 1000),
    st.fixed_dictionaries(
        {
            "scoring": st.sampled_from(SCORINGS),
            "allow_seen": st.booleans(),
            "based_on": st.sampled_from(["items", "users"]),
            "top_k": st.integers(1, 6),
            "top_n": st.integers(1, 12),
        }
    ),
)
def test_rules_match_oracle_under_random_options(duckdb_engine, seed, options):
    assert_rules_match_oracle(duckdb_engine, seed, **options)


@pytest.mark.parametrize(("scoring", "neighbors_of"), [("sum", "candidate"), ("weighted_mean", "history")])
def test_neighbors_of_selects_neighbor_lists(duckdb_engine, scoring, neighbors_of):
    rows, options = generate_ratings(8), {"scoring": scoring, "neighbors_of": neighbors_of, "top_k": 4}
    assert_rows_equal(
        duckdb_engine.with_options(**PAPER_OPTIONS).run(rows, **options).recommendations,
        oracle.recommend_items(rows, **options),
    )


def test_seen_items_are_not_recommended(duckdb_engine):
    assert duckdb_engine.run(SMALL, top_n=3, min_support=1).get_items_for("u1") == ["C"]
    assert duckdb_engine.run(SMALL, top_n=3, min_support=1, max_history=1).get_items_for("u1") == ["C"]


@pytest.mark.smoke
@pytest.mark.quick_spark
def test_incomplete_lists_are_counted_or_backfilled(engine):
    rows, target_users = [*SMALL, ("u5", "Z")], engine.write_file("audience.csv", "u5\nu6\n")
    counts = engine.run(rows, users=target_users).counts
    assert (counts["audience"], counts["audience_matched"], counts["users_covered"]) == (2, 1, 0)
    engine.run(rows, users=target_users, backfill="popular", top_n=2)
    assert engine.fetch_published("recommendations", "user_id, item_id, rank, source") == [
        (user, item, rank, "backfill") for user in ("u5", "u6") for rank, item in ((1, "A"), (2, "B"))
    ]


def test_excluded_pair_is_not_recommended(duckdb_engine):
    assert duckdb_engine.run(
        SMALL, exclude=duckdb_engine.write_file("returns.csv", "u4,B\n"), min_support=1
    ).get_items_for("u4") == ["C"]


def test_rule_sources_without_matches_are_rejected(engine):
    with pytest.raises(InputError, match="None of the 2 ids in --items"):
        engine.run(SMALL, items=engine.write_file("stock.csv", "a\nb\n"))
    with pytest.raises(InputError, match="item column first"):
        engine.run(SMALL, exclude=engine.write_file("returns.csv", "B,u4\n"))


def test_ineligible_item_still_contributes_to_scores(duckdb_engine):
    assert duckdb_engine.run(
        SMALL, items=duckdb_engine.write_file("stock.csv", "item_id\nC\n"), top_k=1, min_support=1
    ).get_items_for("u4") == ["C"]


def test_lossy_id_conversion_is_rejected(engine):
    rows = [(7, "A"), (7, "B"), (8, "A")]
    with pytest.raises(InputError, match=r"'007'.*integers.*1 of 2 \(50%\)"):
        engine.with_options(**PAPER_OPTIONS).run(rows, users=engine.write_file("padded.csv", "user_id\n007\n8\n"))
    assert engine.with_options(**PAPER_OPTIONS).run(
        rows, users=engine.write_file("plain.csv", "user_id\n8\n")
    ).get_items_for(8) == ["B"]


def test_decimal_ids_match_integer_ids(duckdb_engine):
    orders = duckdb_engine.write_file("orders.csv", "user,item\n7.0,A\n7.0,B\n8.0,A\n")
    assert duckdb_engine.with_options(**PAPER_OPTIONS).run(orders).get_items_for("8") == ["B"]
    result = duckdb_engine.with_options(**PAPER_OPTIONS).run(
        orders, exclude=duckdb_engine.write_file("returns.csv", "8,B\n")
    )
    assert (result.counts["excluded_matched"], result.recommendations) == (1, [])


@pytest.mark.parametrize("order", [1, -1])
def test_ties_go_to_the_lowest_id(engine, order):
    rows = [("u1", "A"), ("u1", "B"), ("u2", "A"), ("u2", "C")][::order]
    assert engine.with_options(**PAPER_OPTIONS).run(rows, top_k=1, top_n=0, blocks=2).similar[0][:2] == ("A", "B")


def test_scores_within_rounding_error_tie(engine):
    # B, which has two users, scores one ulp below C.
    text = "select count(*) as norm, if(norm_j = 2, 0.3 + 0.2 + 0.1, 0.1 + 0.2 + 0.3) as similarity"
    similar = (
        engine.with_options(**PAPER_OPTIONS)
        .run(SMALL, measure=engine.write_file("near.sql", text), top_n=0, top_k=1)
        .similar
    )
    assert similar[0] == ("A", "B", 1, 0.3 + 0.2 + 0.1, 2)


def test_new_user_is_scored_without_refitting(engine):
    model = engine.with_options(**PAPER_OPTIONS).run(SMALL, measure="cosine")
    result = engine.recommend([("u9", "A"), ("u9", "unheard of")])
    assert_rows_equal(result.recommendations, [("u9", "B", 1, 0.5**0.5, "A"), ("u9", "C", 2, 0.5, "A")])
    assert engine.run_sql(f"select distinct run_id from {engine.schema}.recommendations") == [(model.record.run_id,)]


@pytest.mark.parametrize("scoring", SCORINGS)
def test_recommend_repeats_the_run_on_its_own_input(duckdb_engine, scoring):
    rows = generate_ratings(9)
    rules = {"items": duckdb_engine.write_file("stock.csv", "i1\ni2\ni3\ni9\ni13\n"), "backfill": "popular"}
    expected = duckdb_engine.run(rows, scoring=scoring, top_k=4, top_n=3, **rules).recommendations
    assert_rows_equal(duckdb_engine.recommend(rows, **rules).recommendations, expected)


def test_recommend_takes_text_ids_for_a_model_of_integers(duckdb_engine):
    duckdb_engine.run([(1, 10), (1, 20), (2, 10)], min_support=1)
    assert duckdb_engine.recommend(duckdb_engine.write_file("fresh.csv", "user,item\nnew,10\n")).get_items_for(
        "new"
    ) == [20]


def test_recommend_needs_a_model(duckdb_engine):
    with pytest.raises(InputError, match="No model is published"):
        duckdb_engine.recommend(SMALL)
