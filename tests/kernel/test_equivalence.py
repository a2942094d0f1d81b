"""The kernel gives the lists of the plain SQL, for the shipped measures and scorings and for generated measures."""

import random

import pytest
from support.harness import ROOT, assert_rows_equal, generate_ratings

from ssnm_sql import AuditError, InputError

ROWS = generate_ratings(60, users=40, items=16, values=(-1, 0, 1, 2, 3, 5))
MEASURES = sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "measures").rglob("*.sql"))
UNARY_FUNCTIONS = ("-", "abs", "sqrt", "ln", "log2", "exp", "floor", "ceil", "round", "sign", "xlogx")
AGGREGATES = ("sum", "avg", "min", "max", "count", "stddev", "stddev_pop", "var_samp", "var_pop")


def assert_native_equals_plain(harness, rows, stages=("similarity", "recommendation"), **options):
    plain = harness.run(rows, plan="plain", **options)
    expected = plain.similar, plain.recommendations
    result = harness.run(rows, plan="native", **options)
    assert {result.counts[f"{stage}_plan"] for stage in stages} == {"native"}
    assert result.counts["undefined_scores"] == plain.counts["undefined_scores"]
    assert_rows_equal(result.similar, expected[0])
    assert_rows_equal(result.recommendations, expected[1])


@pytest.mark.slow
@pytest.mark.parametrize("measure", MEASURES)
def test_shipped_measure_matches_plain_plan(duckdb_engine, measure):
    assert_native_equals_plain(duckdb_engine, ROWS, measure=ROOT / measure, top_k=5, threshold=0.01, scoring="sum")


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, marks=pytest.mark.smoke, id="defaults"),
        pytest.param({"scoring": "weighted_mean", "half_life": "20d"}, marks=pytest.mark.slow, id="weighted_mean"),
        pytest.param({"scoring": "baseline", "based_on": "users"}, marks=pytest.mark.slow, id="baseline"),
        pytest.param({"window": 2, "shrinkage": 3, "allow_seen": True}, marks=pytest.mark.slow, id="window"),
        pytest.param({"top_k": 10**9, "top_n": 10**6, "keep_self": True}, marks=pytest.mark.slow, id="unlimited"),
    ],
)
def test_scoring_matches_plain_plan(duckdb_engine, options):
    assert_native_equals_plain(duckdb_engine, ROWS, **({"top_k": 5, "top_n": 3} | options))


@pytest.mark.slow
def test_actions_and_baskets_match_plain_plan(duckdb_engine):
    generator = random.Random(1)
    rows = [
        (user, item, action, time, generator.randrange(2))
        for user, item, _, time in generate_ratings(61, users=60, items=30)
        for action in ["view", "buy"][: generator.randrange(1, 3)]
    ]
    source = duckdb_engine.create_source(rows, ("user_id", "item_id", "action", "timestamp", "order_no"))
    options = {"action_col": "action", "target_action": "buy", "basket_col": "order_no", "top_k": 5}
    assert_native_equals_plain(duckdb_engine, source, **options)


def test_text_attributes_match_plain_plan(engine):
    text = "'); import os # ${x}"
    items = [(f"i{item}", [None, text, "b"][item % 3], ["b", text][item % 2], item / 2) for item in range(16)]
    measure = engine.write_file(
        "fits.sql", "select support * if(i.fits = j.kind, 2, 1) + if(j.kind is null, j.price, 0) as similarity"
    )
    source = engine.create_source(items, ("item_id", "kind", "fits", "price"))
    assert_native_equals_plain(engine, ROWS, ["similarity"], measure=measure, items=source, top_k=4, top_n=0)


class MeasureGenerator:
    """Generates expressions of the measure language, many of which are NULL, infinite or NaN for some pairs."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def generate_number(self, generate_leaf, depth):
        if depth == 0:
            return generate_leaf() if self.random.random() < 0.8 else self.random.choice(["0", "1", "2", "0.5"])
        x, y, z = (self.generate_number(generate_leaf, depth - 1) for _ in range(3))
        condition = self.generate_condition(generate_leaf)
        return self.random.choice(
            [
                *(f"({x} {operator} {y})" for operator in "+-*/"),
                *(f"{self.random.choice(UNARY_FUNCTIONS)}({x})" for _ in range(3)),
                *(f"{name}({x}, {y})" for name in ("least", "greatest", "coalesce", "nullif", "pow")),
                f"if({condition}, {x}, {y})",
                f"case when {condition} then {x} end",
                f"case {x} when 1 then {y} else {z} end",
            ]
        )

    def generate_condition(self, generate_leaf):
        x, y, z = (self.random.choice(["{}", "ln({} - 1)", "pow({} - 2, 0.5)"]).format(generate_leaf()) for _ in "xyz")
        comparison = f"{x} {self.random.choice(['=', '<>', '<', '<=', '>', '>='])} {y}"
        other = self.random.choice([f"{z} is null", f"{z} is not null", f"{z} between 1 and 3"])
        return self.random.choice(["{}", "not ({} and {})", "{} or {}", "not ({} or {})"]).format(comparison, other)

    def generate_pair_column(self):
        return self.random.choice(["value_i", "value_j", "gap"])

    def generate_aggregate(self):
        x, y = (self.generate_number(self.generate_pair_column, 1) for _ in range(2))
        return self.random.choice(
            [
                *(f"{name}({x})" for name in AGGREGATES),
                *(f"{name}({x}, {y})" for name in ("corr", "covar_pop", "covar_samp")),
                f"count_if({self.generate_condition(self.generate_pair_column)})",
            ]
        )

    def generate_group_column(self):
        return self.random.choice(["support", "dot", "norm_i", "norm_j", "num_items"])

    def generate_measure(self):
        # Aggregates are only added, so that their rounding errors cannot change a comparison.
        terms = [self.generate_number(self.generate_group_column, 2), *(self.generate_aggregate() for _ in range(4))]
        similarity = " + ".join([terms[0], *(f"coalesce({term}, {index})" for index, term in enumerate(terms[1:]))])
        return f"select nullif(count(*), 9) as norm, {similarity} as similarity"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_generated_measure_matches_plain_plan(duckdb_engine, seed):
    generator, options = MeasureGenerator(seed), {"top_n": 0, "min_support": 1, "threshold": -1e200, "scoring": "sum"}
    while True:
        measure = duckdb_engine.write_file("generated.sql", generator.generate_measure())
        try:
            plain = duckdb_engine.run(ROWS, measure=measure, plan="plain", **options)
            break
        except (AuditError, InputError):  # every similarity is undefined
            continue
    expected = plain.scores
    result = duckdb_engine.run(ROWS, measure=measure, plan="native", **options)
    assert result.counts["similarity_plan"] == "native"
    assert result.counts["undefined_scores"] == plain.counts["undefined_scores"]
    assert result.scores == pytest.approx(expected, rel=1e-9, abs=1e-7), measure.read_text()
