"""The default scoring (learned weights, recency and trend), measures that use order, and `show --why`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import learned_oracle, oracle
from support.harness import PAPER_OPTIONS, SAMPLE, SMALL, assert_rows_equal, generate_ratings

from ssnm_sql import AuditError, InputError

WITH_RETURNS = (-1, 1, 2, 4, 5, 5, 8)


def map_to_days(rows, days=40):
    """Map the times of `rows` to `days` distinct days, so that many events share a position."""
    return [(*row[:3], 1_700_000_000 + row[3] % days * 86_400) for row in rows]


def get_lists(result):
    return [row[:4] for row in result.recommendations]


@pytest.mark.parametrize("plan", ["plain", "broadcast"])
@pytest.mark.smoke
def test_defaults_match_oracle(any_mode, plan):
    rows = map_to_days(generate_ratings(30, users=40, items=20, values=WITH_RETURNS))
    result = any_mode.run(rows, top_k=6, top_n=5, plan=plan)
    assert_rows_equal(get_lists(result), learned_oracle.recommend_items(rows, top_k=6, top_n=5))
    assert_rows_equal(
        result.similar, oracle.find_similar_items([row for row in rows if row[2] >= 4], top_k=6, min_support=2)
    )


@settings(max_examples=15)
@given(
    st.integers(0, 1000),
    st.fixed_dictionaries(
        {
            "recency": st.sampled_from([0, 0.5, 2]),
            "ridge": st.sampled_from([0, 3]),
            "overlap": st.sampled_from([0, 4]),
            "top_k": st.integers(1, 8),
            "min_support": st.integers(1, 3),
        }
    ),
    st.sampled_from([None, 3]),
    st.sampled_from(["plain", "broadcast", "shuffle"]),
)
def test_random_options_and_rules_match_oracle(duckdb_engine, seed, options, days, plan):
    rows, eligible_items = map_to_days(generate_ratings(seed)), [f"i{item}" for item in range(14) if item % 4]
    rules = {
        "trend": f"{days}d" if days else "none",
        "items": eligible_items,
        "backfill": "none" if days else "trending",
    }
    result = duckdb_engine.run(rows, plan=plan, accept_drop=True, **options, **rules)
    expected = learned_oracle.recommend_items(
        rows, trend_days=days, eligible_items=eligible_items, trending=not days, **options
    )
    assert_rows_equal(get_lists(result), expected)


def test_sequence_numbers_give_recency_and_no_trend(duckdb_engine):
    rows = [(*row[:3], row[3] % 6) for row in generate_ratings(31)]
    assert_rows_equal(get_lists(duckdb_engine.run(rows)), learned_oracle.recommend_items(rows, trend_days=None))
    with pytest.raises(InputError, match="--trend needs dates"):
        duckdb_engine.run(rows, trend="7d")


def test_outlier_time_does_not_change_other_lists(duckdb_engine):
    rows = map_to_days(generate_ratings(32))
    expected = duckdb_engine.run([*rows, ("z", "k", 1.0, rows[0][3])]).recommendations
    actual = duckdb_engine.run([*rows, ("z", "k", 1.0, 4_070_000_000)]).recommendations
    assert [row[:3] for row in actual] == [row[:3] for row in expected]


def test_sum_scoring_applies_explicit_trend(duckdb_engine):
    rows = map_to_days(generate_ratings(33))
    matrix = oracle.Matrix(rows)
    trend = dict(zip(matrix.items, learned_oracle.compute_trend(matrix.values > 0, matrix.times, 5), strict=True))
    for based_on in ("items", "users"):
        unscaled = oracle.recommend_items(rows, top_n=14, based_on=based_on)
        actual = (
            duckdb_engine.with_options(**PAPER_OPTIONS)
            .run(rows, top_n=14, trend="5d", based_on=based_on, accept_drop=True)
            .recommendations
        )
        assert {row[:2]: row[3] for row in actual} == pytest.approx(
            {row[:2]: row[3] * trend[row[1]] for row in unscaled}
        )
    assert duckdb_engine.run(rows, based_on="users").record.settings["scoring"] == "sum"


def test_recommend_uses_the_stored_weights(engine):
    rows = map_to_days(generate_ratings(34))
    expected = engine.run(rows, top_k=5, backfill="trending").recommendations
    batch = [row for row in rows if row[0] in ("u1", "u2")]
    actual = engine.recommend(batch, backfill="trending").recommendations
    assert_rows_equal(actual, [row for row in expected if row[0] in ("u1", "u2")])


def test_recommend_names_missing_model_part(duckdb_engine):
    duckdb_engine.with_options(**PAPER_OPTIONS).run(SMALL)
    for options, message in (({"scoring": "learned"}, "no learned weights"), ({"trend": "3d"}, "no trend")):
        with pytest.raises(InputError, match=message):
            duckdb_engine.recommend(SMALL, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recency": 1}, "--recency needs times"),
        ({"backfill": "trending"}, "trending needs times"),
        ({"measure": "next_item"}, "next_item needs times"),
        ({"scoring": "learned", "based_on": "users"}, "--scoring sum"),
        ({"scoring": "weighted_mean", "binary": True}, "needs ratings"),
        ({"scoring": "baseline", "trend": "3d"}, "--trend"),
    ],
)
def test_conflicting_options_are_rejected(duckdb_engine, options, message):
    with pytest.raises(InputError, match=message):
        duckdb_engine.run(SMALL, **options)


def test_pairs_with_one_user_are_not_published(duckdb_engine):
    assert duckdb_engine.run(SMALL).scores.keys() == {("A", "B"), ("B", "A")}
    with pytest.raises(AuditError, match="share 2 users.*--min-support"):
        duckdb_engine.run(SMALL[2:])


@pytest.mark.parametrize("plan", ["plain", "broadcast"])
def test_next_item_within_a_window_equals_the_oracle(engine, plan):
    rows = map_to_days(generate_ratings(35, density=0.6), days=12)
    options = {"measure": "next_item", "window": 2, "top_k": 6}
    assert_rows_equal(
        engine.with_options(**PAPER_OPTIONS).run(rows, plan=plan, top_n=0, **options).similar,
        oracle.find_similar_items(rows, **options),
    )


def test_window_keeps_pair_count_linear(duckdb_engine):
    def count_pairs(length):
        rows = [(user, item, 1, item) for user in range(2) for item in range(length)]
        options = {"interaction_cut": 0, "max_pairs": 2e5, "top_n": 0, "plan": "broadcast"}
        return duckdb_engine.run(rows, measure="next_item", window=10, **options).counts["pairs"]

    assert count_pairs(2000) < 10.5 * count_pairs(200)


def test_measure_reads_days_between_events(engine):
    rows = [("u1", "A", 1, "2024-01-01"), ("u1", "B", 1, "2024-01-04"), ("u2", "B", 1, "2024-02-01")]
    rows += [("u2", "A", 1, "2024-02-02"), ("u3", "A", 1, None), ("u3", "B", 1, "2024-02-02")]
    measure = engine.write_file("lag.sql", "select avg(days) as similarity")
    assert engine.run(rows, measure=measure, threshold=-9, min_support=1, top_n=0, blocks=2).scores == {
        ("A", "B"): 1,
        ("B", "A"): -1,
    }


def test_why_gives_each_history_items_share(engine):
    rows = map_to_days(generate_ratings(36))
    engine.run(rows, top_n=2)
    matrix = oracle.Matrix(rows)
    preferences, user = 1.0 * (matrix.values >= 2.5), matrix.users.index("u3")
    contributions = learned_oracle.compute_decay(preferences, matrix.times)[
        user, :, None
    ] * learned_oracle.learn_weights(preferences, preferences, matrix.times)
    explained_rows = engine.call_api("show", user="u3", why=True).rows
    assert len(explained_rows) == 2
    for row in explained_rows:
        column = contributions[:, matrix.items.index(row["item_id"])]
        expected = [
            (matrix.items[i], contribution / column.sum())
            for i, contribution in oracle.sort_by_score(enumerate(column))
            if contribution
        ]
        assert_rows_equal([(reason["because_item_id"], reason["share"]) for reason in row["why"]], expected)


def test_why_explains_output_directory_and_earlier_run(duckdb_engine):
    first = duckdb_engine.run(SAMPLE, measure="jaccard").record.run_id
    expected = duckdb_engine.call_api("show", user="u1", why=True).rows
    duckdb_engine.run(SAMPLE, measure="cosine")
    assert duckdb_engine.call_api("show", user="u1", why=True).rows != expected
    assert duckdb_engine.call_api("show", user="u1", why=True, run=first).rows == expected
    duckdb_engine.run(SAMPLE, measure="jaccard", output=duckdb_engine.directory / "out", format="csv")
    actual = duckdb_engine.call_api("show", user="u1", why=True, output=duckdb_engine.directory / "out").rows
    assert [row["why"][0]["because_item_id"] for row in actual] == [row["because_item_id"] for row in expected]
