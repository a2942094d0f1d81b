"""Compares every measure with the oracle and with expected values."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import oracle
from support.harness import PAPER_OPTIONS, ROOT, SMALL, assert_rows_equal, generate_ratings

from ssnm_sql import AuditError, InputError

MEASURES = sorted(path.stem for path in (ROOT / "measures").glob("*.sql"))
MEASURES_WITH_BOUND = [name for name in MEASURES if "upper_bound" in (ROOT / "measures" / f"{name}.sql").read_text()]
PARAMETERS = {
    "damped_cosine": {"user_damping": 0.8, "item_damping": 0.7, "neighbor_damping": 0.2},
    "tversky": {"alpha": 0.9, "beta": 0.2},
    "asymmetric_cosine": {"alpha": 0.2},
    "conditional_probability": {"alpha": 0.3},
    "bm25": {"k1": 2, "b": 0.4},
    "rp3beta": {"alpha": 0.7, "beta": 0.3},
    "pearson_baseline": {"shrinkage": 5},
}
FILMS = [
    ("Alice", "Matrix", 5), ("Alice", "Alien", 1), ("Alice", "Inception", 4),
    ("Bob", "Alien", 2), ("Bob", "Inception", 5),
    ("Peter", "Matrix", 4), ("Peter", "Alien", 3), ("Peter", "Inception", 2),
]  # fmt: skip


@pytest.mark.parametrize("measure", MEASURES)
def test_measure_matches_oracle(any_mode, measure):
    rows = generate_ratings(1)
    # An item with constant ratings and an item with a single rating exercise the divisions by zero.
    time = rows[0][3]
    rows += [(user, "all", 3.0, time) for user in {row[0] for row in rows}] + [("u1", "once", 2.0, time)]
    options = {
        "measure": measure,
        "param": PARAMETERS.get(measure, {}),
        "threshold": -100,
        "interaction_cut": 9,
    }
    assert_rows_equal(
        any_mode.run(rows, top_n=0, **PAPER_OPTIONS, **options).similar, oracle.find_similar_items(rows, **options)
    )


@pytest.mark.slow
@settings(max_examples=70)
@given(
    seed=st.integers(0, 10_000),
    options=st.fixed_dictionaries(
        {
            "measure": st.sampled_from(MEASURES),
            "top_k": st.sampled_from([1, 3, 100]),
            "interaction_cut": st.sampled_from([0, 3, 600]),
            "seed": st.integers(0, 3),
            "min_support": st.integers(1, 3),
            "min_user_interactions": st.integers(1, 3),
            "shrinkage": st.sampled_from([0, 2.5]),
            "threshold": st.sampled_from([None, -0.5, 0.05, 0.25]),
            "based_on": st.sampled_from(["items", "items", "users"]),
        }
    ),
    scoring=st.sampled_from(["sum", "weighted_mean", "baseline"]),
    blocks=st.sampled_from([None, 3]),
)
def test_random_options_match_oracle(duckdb_engine, seed, options, scoring, blocks):
    rows = generate_ratings(seed, users=16, items=10)
    expected = oracle.find_similar_items(rows, **options)
    assume(expected)
    result = duckdb_engine.run(rows, scoring=scoring, blocks=blocks, accept_drop=True, keep_runs=1, top_n=3, **options)
    assert_rows_equal(result.similar, expected)
    assert_rows_equal(result.recommendations, oracle.recommend_items(rows, scoring=scoring, top_n=3, **options))


@pytest.mark.parametrize("measure", MEASURES_WITH_BOUND)
def test_pruning_preserves_results(duckdb_engine, measure):
    rows = generate_ratings(2)
    unpruned = duckdb_engine.run(rows, measure=measure, min_support=1, top_n=0).similar
    # Some pairs have a similarity that equals this threshold.
    threshold = sorted(row[3] for row in unpruned)[len(unpruned) * 3 // 4]
    pruned = duckdb_engine.run(
        rows, measure=measure, min_support=1, top_n=0, threshold=threshold, plan="broadcast", accept_drop=True
    ).similar
    assert_rows_equal(pruned, [row for row in unpruned if row[3] >= threshold * (1 - 1e-12)])


def test_pruning_applies_bound_before_aggregation(engine):
    invalid_bound = engine.write_file(
        "low.sql", "select count(*) as norm, support as similarity, norm_j - 1 as upper_bound"
    )
    assert set(
        engine.run(SMALL, measure=invalid_bound, min_support=1, threshold=1, top_n=0, plan="broadcast").scores
    ) == {
        ("A", "B"),
        ("B", "A"),
        ("C", "A"),
    }


def test_jaccard_matches_paper_example(duckdb_engine):
    rows = [(1, "i", 1), (3, "i", 3), (1, "j", 2), (2, "j", 1), (3, "j", 5)]
    assert duckdb_engine.run(rows, measure="jaccard").scores["i", "j"] == 2 / 3


@pytest.mark.parametrize(
    ("measure", "expected"), [("pearson", (-1, 0.6547, -0.6547)), ("pearson_corated", (-1, 1, -0.6547))]
)
def test_correlations_match_slides_example(duckdb_engine, measure, expected):
    scores = duckdb_engine.run(FILMS, measure=measure, **PAPER_OPTIONS, threshold=-1).scores
    actual = scores["Matrix", "Alien"], scores["Matrix", "Inception"], scores["Alien", "Inception"]
    assert actual == pytest.approx(expected, abs=5e-5)


def test_prediction_matches_slides_example(engine):
    result = engine.run(FILMS, measure="pearson_corated", threshold=-1, min_support=1, scoring="weighted_mean")
    assert_rows_equal(result.recommendations, [("Bob", "Matrix", 1, 1.5, "Inception")])


def test_cosine_and_jaccard_match_known_values(duckdb_engine):
    assert duckdb_engine.run(SMALL, measure="cosine").scores["A", "B"] == pytest.approx(0.5**0.5)
    assert duckdb_engine.run(SMALL, measure="jaccard", min_support=1).scores == {
        ("A", "B"): 0.5,
        ("B", "A"): 0.5,
        ("A", "C"): 0.25,
        ("C", "A"): 0.25,
    }


def test_cosine_normalizes_over_all_users(duckdb_engine):
    rows = [("u1", "A", 1), ("u1", "B", 5), ("u2", "A", 5), ("u3", "B", 1)]
    assert_rows_equal(duckdb_engine.run(rows, measure="cosine", min_support=1).similar[:1], [("A", "B", 1, 5 / 26, 1)])
    with pytest.raises(AuditError, match="--min-support"):
        duckdb_engine.run(rows, measure="cosine", min_support=2)


def test_pearson_differs_from_pearson_corated(duckdb_engine):
    rows = [("u1", "A", 1), ("u2", "A", 2), ("u3", "A", 5), ("u1", "B", 1), ("u2", "B", 2)]
    assert duckdb_engine.run(rows, measure="pearson_corated").scores["A", "B"] == 1
    assert duckdb_engine.run(rows, measure="pearson").scores["A", "B"] == pytest.approx(0.2402, abs=5e-5)


@pytest.mark.parametrize("measure", ["pearson", "pearson_corated", "adjusted_cosine", "pearson_baseline"])
@pytest.mark.parametrize("value", [1.0, 0.1])
def test_centered_measures_reject_constant_values(duckdb_engine, measure, value):
    with pytest.raises(InputError, match=r"variance.*damped_cosine"):
        duckdb_engine.run([(*row, value) for row in SMALL], measure=measure)
    assert "similar_items" not in duckdb_engine.list_tables()


def test_undefined_scores_are_dropped_and_counted(any_mode):
    measure = any_mode.write_file(
        "undefined.sql",
        "select count(*) as norm, case when norm_i = 1 then pow(-norm_i, 0.5) when norm_j = 1 then exp(1000) "
        "when norm_i = 2 then 1 / (norm_i - 2) + ln(0) + sqrt(-1) else 1 end as similarity",
    )
    result = any_mode.run(SMALL, measure=measure, min_support=1)
    assert result.scores == {("A", "B"): 1}
    assert result.counts["undefined_scores"] == 3


def test_count_if_is_zero_when_every_condition_is_null(engine):
    measure = engine.write_file("nulls.sql", "select 1 + count_if(ln(-value_i) > 0) as similarity")
    assert engine.run(SMALL, measure=measure, top_n=0).scores == {("A", "B"): 1, ("B", "A"): 1}
