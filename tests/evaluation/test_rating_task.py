"""Rating predictions and their error metrics."""

import numpy as np
import pytest
from support import oracle
from support.harness import generate_ratings

ROWS = generate_ratings(20, users=40, items=20)
TRAIN, TEST = ROWS[:220], [*ROWS[220:], ("new_user", "i1", 4.0, 1_800_000_000), ("u1", "new_item", 2.0, 1_800_000_000)]


@pytest.mark.parametrize("based_on", ["items", "users"])
def test_predictions_match_oracle(engine, based_on):
    pairs = [row[:2] for row in TEST] + [("new_user", "new_item")]
    options = {"top_k": 8, "neighbors_used": 3, "prediction_damping": 0.01, "based_on": based_on, "min_support": 1}
    engine.call_api("predict", TRAIN, pairs=engine.create_source(pairs), **options)
    predictions = {row[:2]: row[2] for row in engine.fetch_published("predictions", "user_id, item_id, prediction")}
    assert predictions == pytest.approx(oracle.predict_ratings(TRAIN, pairs, **options))


def test_predictions_are_clamped_to_rating_range(duckdb_engine):
    rows = [(user, item, 5 if (user < 20 or item == 0) else 1) for user in range(40) for item in range(40)]
    duckdb_engine.call_api("predict", rows, pairs=duckdb_engine.create_source([(0, 0)]))
    assert duckdb_engine.fetch_published("predictions", "prediction") == [(5,)]


@pytest.mark.smoke
def test_rating_metrics_match_oracle(engine):
    result = engine.call_api("evaluate", TRAIN, test=engine.create_source(TEST), task="rating", min_support=1)
    errors = []
    for metrics, options in ((result.metrics, {}), (result.baseline, {"neighbors_used": 1})):
        predicted = oracle.predict_ratings(TRAIN, [row[:2] for row in TEST], **options)
        errors.append(np.abs([predicted[row[:2]] - row[2] for row in TEST]))
        assert metrics == pytest.approx({"rmse": np.sqrt(np.mean(errors[-1] ** 2)), "mae": np.mean(errors[-1])})
    # The interval is close to that of a bootstrap over users.
    users = dict.fromkeys(row[0] for row in TEST)
    indexes_by_user = [[index for index, row in enumerate(TEST) if row[0] == user] for user in users]
    draws = np.random.default_rng(0).integers(len(indexes_by_user), size=(2000, len(indexes_by_user)))
    samples = ([index for user in draw for index in indexes_by_user[user]] for draw in draws)
    differences = [np.subtract(*np.sqrt(np.mean(np.array(errors)[:, sample] ** 2, axis=1))) for sample in samples]
    low, high = result.comparisons[0].interval
    assert (high - low) / 2 == pytest.approx(1.96 * np.std(differences), rel=0.1)
