"""Splits, metrics and comparisons. The expected lists are those that `run` produces from the training rows."""

import hashlib
from collections import Counter, defaultdict

import numpy as np
import pytest
from support import oracle
from support.harness import COLUMNS, SMALL, generate_ratings, run_cli

from ssnm_sql import InputError

DAY = 86_400
ROWS = generate_ratings(20, users=40, items=20)
TRAIN, TEST = ROWS[:220], [*ROWS[220:], ("new_user", "i1", 4.0, 1_800_000_000), ("u1", "new_item", 2.0, 1_800_000_000)]
# Times are rounded down to ten days, so that several events share a timestamp.
BUCKETED_ROWS = [(*row[:3], row[3] - row[3] % (10 * DAY)) for row in ROWS]


def group_by_user(rows):
    lists = defaultdict(list)
    for user, item, *_ in rows:
        lists[user].append(item)
    return lists


def compute_oracle_metrics(lists, train, test, at):
    relevant_items = {user: set(items) for user, items in group_by_user(test).items()}
    return pytest.approx(oracle.compute_ranking_metrics(lists, relevant_items, at, len({row[1] for row in train})))


def run_recommendations(duckdb_engine, train, at, columns=COLUMNS, **options):
    duckdb_engine.schema += "x"
    return group_by_user(
        duckdb_engine.run(duckdb_engine.create_source(train, columns), top_n=at, **options).recommendations
    )


def compute_expected_metrics(duckdb_engine, train, test, at, **options):
    return compute_oracle_metrics(run_recommendations(duckdb_engine, train, at, **options), train, test, at)


def build_popular_lists(train, test, get_weight=lambda row: 1):
    demand, seen = Counter(), group_by_user(train)
    # The default --min-rating is 2.5 on these ratings.
    for row in (row for row in train if row[2] >= 2.5):
        demand[row[1]] += get_weight(row)
    ranked = sorted(demand, key=lambda item: (-demand[item], item))
    return {user: [item for item in ranked if item not in seen[user]] for user in group_by_user(test)}


def hash_pair(user, item):
    return int(hashlib.md5(f"split0:{user}:{item}".encode()).hexdigest()[:8], 16)


def select_test_rows(rows, split):
    if split == "random":
        return [row for row in rows if hash_pair(row[0], row[1]) < 0.2 * 2**32]
    if split == "time":
        return [row for row in rows if sum(other[3] >= row[3] for other in rows) <= len(rows) / 5]
    times = group_by_user((row[0], row[3]) for row in rows)
    return [row for row in rows if row[3] == max(times[row[0]]) > min(times[row[0]])]


@pytest.mark.smoke
def test_ranking_metrics_and_intervals_match_oracle(engine, duckdb_engine):
    lists = {
        user: ["unknown_item", *items[:1], "i3", "i19", "i18"] for user, items in list(group_by_user(TEST).items())[5:]
    }
    lists = {user: list(dict.fromkeys(items)) for user, items in lists.items()}
    external_lists = [
        (user, item, 10 * rank) for user, items in lists.items() for rank, item in enumerate(items[:2] + items[1:])
    ]
    external_lists = engine.create_source(external_lists, ("user_id", "item_id", "rank"))
    result = engine.call_api("evaluate", TRAIN, test=engine.create_source(TEST), lists=external_lists, at=3)
    assert engine.list_tables() == set()
    model_lists, newest = run_recommendations(duckdb_engine, TRAIN, 3), max(row[3] for row in TRAIN)
    baselines = {
        "popular": build_popular_lists(TRAIN, TEST),
        "trending": build_popular_lists(TRAIN, TEST, lambda row: 0.5 ** ((newest - row[3]) / (14 * DAY))),
        "lists": lists,
    }
    assert result.metrics == compute_oracle_metrics(model_lists, TRAIN, TEST, 3)
    assert result.baseline == result.rivals["popular"]
    for name, baseline_lists in baselines.items():
        # An unknown item does not count toward coverage.
        expected = compute_oracle_metrics(baseline_lists, TRAIN, TEST, 3).expected
        expected["coverage"] -= (name == "lists") / len({row[1] for row in TRAIN})
        assert result.rivals[name] == pytest.approx(expected)
    test_items = group_by_user(TEST)
    groups = {
        "all": list(test_items),
        "known": [user for user in test_items if user != "new_user"],
        "new": ["new_user"],
    }
    assert len(result.comparisons) == 3 * 3 * 5
    for comparison in result.comparisons:
        model_values, baseline_values = (
            np.array(
                [
                    oracle.compute_ranking_metrics(system_lists, {user: test_items[user]}, 3, 1)[comparison.metric]
                    for user in groups[comparison.group]
                ]
            )
            for system_lists in (model_lists, baselines[comparison.rival])
        )
        assert (comparison.users, comparison.ours, comparison.theirs) == pytest.approx(
            (len(model_values), model_values.mean(), baseline_values.mean())
        )
        if comparison.group == "new":
            assert comparison.interval is None
        else:
            differences = model_values - baseline_values
            margin = 1.959964 * differences.std(ddof=1) / np.sqrt(len(differences))
            assert comparison.interval == pytest.approx(differences.mean() + np.array([-margin, margin]), abs=1e-6)


@pytest.mark.parametrize("split", ["random", "time", "last"])
def test_split_matches_oracle(engine, duckdb_engine, split):
    rows = [
        *BUCKETED_ROWS,
        ("single_time_user", "i1", 3.0, BUCKETED_ROWS[0][3]),
        ("single_time_user", "i2", 3.0, BUCKETED_ROWS[0][3]),
    ]
    test = select_test_rows(rows, split)
    train = [row for row in rows if row not in test]
    result = engine.call_api("evaluate", rows, split=split, at=5, half_life="30d")
    assert (result.counts["test_pairs"], result.counts["training_interactions"]) == (len(test), len(train))
    assert result.metrics == compute_expected_metrics(duckdb_engine, train, test, 5, half_life="30d")


@pytest.mark.parametrize(
    ("rows", "split"),
    [
        (ROWS, "time"),
        ([(*row[:3], row[3] % 50) for row in ROWS], "last"),
        ([row[:3] for row in ROWS], "random"),
        ([(*row[:3], ROWS[0][3]) for row in ROWS], "random"),
    ],
)
def test_default_split_depends_on_time_column(duckdb_engine, rows, split):
    result = duckdb_engine.call_api("evaluate", rows, at=3)
    assert (result.split, result.metrics) == (
        split,
        pytest.approx(duckdb_engine.call_api("evaluate", rows, at=3, split=split).metrics),
    )


def test_since_duration_is_measured_from_end_of_training(engine, duckdb_engine):
    test = select_test_rows(ROWS, "time")
    train = [row for row in ROWS if row not in test]
    result = engine.call_api("evaluate", ROWS, since="60d", at=3)
    assert result.counts["test_pairs"] == len(test)
    assert result.counts["training_interactions"] < len(train)
    assert result.metrics == compute_expected_metrics(duckdb_engine, train, test, 3, since="60d")


@pytest.mark.parametrize("split", ["time", "last", "test"])
@pytest.mark.slow
def test_repurchases_are_tested_only_if_seen_items_are_allowed(duckdb_engine, split):
    rows = BUCKETED_ROWS + [(*row[:3], row[3] + 40 * DAY) for row in BUCKETED_ROWS[:90]]
    test = select_test_rows(rows, split if split != "test" else "time")
    train = [row for row in rows if row not in test]
    seen = {row[:2] for row in train}
    unseen = [row for row in test if row[:2] not in seen]
    assert 0 < len(unseen) < len(test)
    source, split_options = (
        (train, {"test": duckdb_engine.create_source(test)}) if split == "test" else (rows, {"split": split})
    )
    assert duckdb_engine.call_api("evaluate", source, at=3, **split_options).metrics == compute_expected_metrics(
        duckdb_engine, train, unseen, 3
    )
    purchase_counts = Counter(row[:2] for row in train if row[2] >= 2.5)
    newest = {pair: max(row[3] for row in train if row[:2] == pair) for pair in purchase_counts}
    most_purchased = group_by_user(
        sorted(purchase_counts, key=lambda pair: (-purchase_counts[pair], -newest[pair], pair))
    )
    for option in ({"allow_seen": True}, {"only_seen": True}):
        result = duckdb_engine.call_api("evaluate", source, at=3, **split_options, **option)
        assert result.metrics == compute_expected_metrics(duckdb_engine, train, test, 3, **option)
        assert result.rivals["most_bought"] == compute_oracle_metrics(most_purchased, train, test, 3)


@pytest.mark.parametrize("split", ["time", "last", "random", "test"])
def test_split_tests_only_target_action_of_identified_users(duckdb_engine, split):
    columns, options = (
        (*COLUMNS, "event_type", "order"),
        {"action_col": "event_type", "target_action": "buy", "basket_col": "order"},
    )
    purchases = [(*row, "buy", f"{row[0]}-{row[3] // (40 * DAY)}") for row in BUCKETED_ROWS]
    views = [(*row[:3], row[3] + (index % 3 - 1) * DAY, "view", row[5]) for index, row in enumerate(purchases[::2])]
    # The three rows of a guest's order share one timestamp.
    guests = [
        (None, *row[1:3], purchases[index - index % 3][3], "buy", f"guest-{index // 3}")
        for index, row in enumerate(purchases[:30])
    ]
    test = select_test_rows(purchases, split if split != "test" else "random")
    if split == "last":
        last_purchase_times = {
            user: max(times) for user, times in group_by_user((row[0], row[3]) for row in purchases).items()
        }
        users_with_history = {row[0] for row in purchases + views if row[3] < last_purchase_times[row[0]]}
        test = [row for row in purchases if row[3] == last_purchase_times[row[0]] and row[0] in users_with_history]
    starts = {"time": defaultdict(lambda: min(row[3] for row in test)), "last": {row[0]: row[3] for row in test}}
    start = starts.get(split, {})
    later_rows = [row for row in views + guests if (split == "time" or row[0] in start) and row[3] >= start[row[0]]]
    train = [row for row in purchases + views + guests if row not in test + later_rows]
    source = duckdb_engine.create_source(train if split == "test" else purchases + views + guests, columns)
    split_options = (
        {"test": duckdb_engine.create_source([row[:2] for row in test])} if split == "test" else {"split": split}
    )
    result = duckdb_engine.call_api("evaluate", source, at=3, time_col="timestamp", **options, **split_options)
    assert result.counts["test_pairs"] == len(test)
    assert result.metrics == compute_expected_metrics(duckdb_engine, train, test, 3, columns=columns, **options)


def test_external_test_set_is_filtered_to_target_action(duckdb_engine):
    columns = (*COLUMNS, "event_type")
    train, test = (
        [(*row, ("buy", "view")[index % 3 == 0]) for index, row in enumerate(rows)] for rows in (TRAIN, TEST)
    )
    options = {"action_col": "event_type", "target_action": "buy", "test": duckdb_engine.create_source(test, columns)}
    counts = duckdb_engine.call_api("evaluate", duckdb_engine.create_source(train, columns), **options).counts
    assert counts["test_pairs"] == sum(row[4] == "buy" for row in test)


def test_split_prevents_leakage_from_duplicate_pairs(duckdb_engine):
    clean = duckdb_engine.call_api("evaluate", TRAIN, test=duckdb_engine.create_source(TEST), task="rating")
    overlapping = duckdb_engine.call_api(
        "evaluate", TRAIN, test=duckdb_engine.create_source(TRAIN + TEST), task="rating"
    )
    assert overlapping.metrics == pytest.approx(clean.metrics)
    original, triplicated = (
        duckdb_engine.call_api("evaluate", rows, split="random", at=3).metrics for rows in (ROWS, ROWS * 3)
    )
    assert triplicated == pytest.approx(original)


def test_rules_apply_to_evaluation(duckdb_engine):
    target_users = sorted(group_by_user(TEST))[:15]
    rules = {
        "top_k": 3,
        "users": duckdb_engine.write_file("users.csv", "\n".join(target_users)),
        "items": duckdb_engine.write_file("items.csv", "\n".join(f"i{item}" for item in range(0, 20, 2))),
        "exclude": duckdb_engine.create_source([row[:2] for row in TEST[:20]]),
    }
    result = duckdb_engine.call_api("evaluate", TRAIN, test=duckdb_engine.create_source(TEST), **rules)
    assert result.metrics == compute_expected_metrics(
        duckdb_engine, TRAIN, [row for row in TEST if row[0] in target_users], 20, **rules
    )


def test_summary_reports_model_worse_than_popular_items(duckdb_engine):
    top_item = Counter(row[1] for row in TRAIN).most_common(1)[0][0]
    test = duckdb_engine.create_source([(f"new_user_{user}", top_item) for user in range(40)])
    output = run_cli("evaluate", duckdb_engine.create_source(TRAIN), "--test", test, "--at", 3).stdout
    assert "WORSE than the popular items: recall 0.0000 vs. 1.0000." in output
    assert "40 of 40 test users are new. Without --backfill they get no list" in output
    messages = duckdb_engine.call_api("evaluate", TRAIN, test=test, at=3, backfill="popular").findings
    assert "the same as the popular items" in messages[0]
    assert "--backfill" not in " ".join(messages)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "rating"}, "--task rating.*--value-col"),
        ({"split": "last"}, "--split last.*--time-col"),
        ({"only_seen": True}, "whole pairs"),
        ({"lists": [("unknown_user", "i1", 1)]}, "no list for any test user"),
    ],
)
def test_evaluate_rejects_options_that_data_does_not_support(duckdb_engine, options, message):
    options = {
        name: duckdb_engine.create_source(value, ("user_id", "item_id", "rank")) for name, value in options.items()
    }
    with pytest.raises(InputError, match=message):
        duckdb_engine.call_api("evaluate", SMALL * 2 + [row[:2] for row in ROWS], **options)
