"""A run is compared with the published run that it would replace."""

import csv
import json

import pandas as pd
import pytest
from support.harness import PAPER_OPTIONS, generate_ratings, run_cli

from ssnm_sql import AuditError

DAY_SECONDS = 86_400
HEADER = ("user_id", "item_id", "rating", "timestamp")
ROWS = sorted(generate_ratings(7, users=40, items=20), key=lambda row: row[3])
NEWEST_TIME = ROWS[-1][3]
NEXT_DAY = ROWS + [(f"new{number % 3}", f"i{number}", 4.0, NEWEST_TIME + DAY_SECONDS) for number in range(12)]

# By corruption: the rows, the header and the expected error message.
CORRUPTIONS = {
    "half": (ROWS[::-2], HEADER, f"interactions fell from {len(ROWS)} to {len(ROWS[::2])}"),
    "empty": (
        [
            (user, item, value if index % 5 else "", time)
            for index, (user, item, value, time) in enumerate(ROWS[::-1], 1)
        ],
        HEADER,
        rf"rows dropped rose from 0.0% to {len(ROWS) // 5 / len(ROWS):.1%}",
    ),
    "items": (
        [(user, f"{item}.0", *rest) for user, item, *rest in ROWS],
        HEADER,
        "Most item ids are unknown: 0 of the",
    ),
    "users": ([(f"x{user}", *rest) for user, *rest in ROWS], HEADER, "Most user ids are unknown: 0 of the"),
    "tripled_users": (
        [(prefix + user, *rest) for prefix in ("", "a", "b") for user, *rest in ROWS],
        HEADER,
        "rose from 40 to 120",
    ),
    "column": (ROWS, ("user_id", "item_id", "rating", "zeit"), "time column was 'timestamp', and is gone"),
    "stale": (
        [(*row[:3], row[3] - 180 * DAY_SECONDS) for row in ROWS],
        HEADER,
        "newest event changed from 2024-03-.* to 2023-09-",
    ),
}


def write_csv(harness, rows, header=HEADER, name="orders-2024-03-09.csv"):
    with (harness.directory / name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return harness.directory / name


@pytest.fixture(params=["tables", "parquet", "csv"])
def options(request, tmp_path):
    return {} if request.param == "tables" else {"output": tmp_path / "out", "format": request.param}


@pytest.fixture
def duckdb_engine(duckdb_engine):
    return duckdb_engine.audited


def get_published_id(harness, options, command="run"):
    if "output" in options:
        return json.loads((options["output"] / "run.json").read_text())["run_id"]
    return harness.call_api("runs").published[command]


def parametrize_corruptions(corruptions):
    """Run all `corruptions` on tables, and those of ids on files too, since only ids are read from the result."""
    cases = [("tables", corruption) for corruption in corruptions] + [("parquet", "half")]
    cases += [(file_format, role) for file_format in ("parquet", "csv") for role in ("users", "items")]
    return pytest.mark.parametrize(("options", "corruption"), cases, indirect=["options"])


@parametrize_corruptions(CORRUPTIONS)
@pytest.mark.slow
def test_corrupt_input_is_rejected_without_accept_drop(duckdb_engine, options, corruption):
    rows, header, message = CORRUPTIONS[corruption]
    expected_id = duckdb_engine.call_api("run", write_csv(duckdb_engine, ROWS), **options).run_id
    corrupt_path = write_csv(duckdb_engine, rows, header, "orders-2024-03-10.csv")
    with pytest.raises(AuditError, match=f"{expected_id}.*{message}.*--accept-drop"):
        duckdb_engine.call_api("run", corrupt_path, **options)
    assert get_published_id(duckdb_engine, options) == expected_id
    accepted = duckdb_engine.call_api("run", corrupt_path, accept_drop=True, **options)
    assert (get_published_id(duckdb_engine, options), bool(accepted.accepted)) == (accepted.run_id, True)
    assert duckdb_engine.call_api("run", corrupt_path, **options).accepted == []


def test_renamed_value_column_is_rejected(duckdb_engine):
    duckdb_engine.run(write_csv(duckdb_engine, ROWS))
    with pytest.raises(AuditError, match="value column was 'rating', and is gone"):
        duckdb_engine.run(write_csv(duckdb_engine, ROWS, ("user_id", "item_id", "sterne", "timestamp")))


def test_ids_are_compared_as_text_when_their_type_changes(duckdb_engine):
    frame = pd.DataFrame([(user, int(item[1:])) for user, item, *_ in ROWS], columns=HEADER[:2])
    duckdb_engine.run(frame)
    assert duckdb_engine.run(frame.astype({"item_id": str})).record.compared_with
    with pytest.raises(AuditError, match="Most item ids"):
        duckdb_engine.run(frame.assign(item_id=frame.item_id + 0.5))
    with pytest.raises(AuditError, match="interactions fell"):
        duckdb_engine.run(frame[:20].set_axis(["customer", "product"], axis=1), min_support=1)


@pytest.mark.parametrize(
    ("rows", "changes"),
    [
        (NEXT_DAY, {}),
        (NEXT_DAY, {"since": ROWS[len(ROWS) // 6][3]}),
        (ROWS, {"measure": "jaccard", "top_k": 2, "top_n": 1}),
        (ROWS, {"where": "rating >= 2"}),
        (ROWS, {"binary": True}),
    ],
)
@pytest.mark.parametrize("options", ["tables"], indirect=True)
def test_valid_next_run_publishes(duckdb_engine, options, rows, changes):
    previous = duckdb_engine.call_api("run", write_csv(duckdb_engine, ROWS), **options)
    record = duckdb_engine.call_api(
        "run", write_csv(duckdb_engine, rows, name="orders-2024-03-10.csv"), **options, **changes
    )
    assert (record.compared_with, get_published_id(duckdb_engine, options)) == (previous.run_id, record.run_id)


def test_run_with_additional_column_publishes(duckdb_engine, options):
    duckdb_engine.call_api("run", write_csv(duckdb_engine, [row[:2] for row in ROWS], HEADER[:2]), **options)
    assert duckdb_engine.call_api("run", write_csv(duckdb_engine, ROWS), **options).columns["value"] == "rating"


def test_id_count_may_triple_when_time_range_does(duckdb_engine):
    def generate_day(number):
        return [
            (f"{number}{user}", item, 1, (20_000 + number) * DAY_SECONDS + index)
            for index, (user, item, *_) in enumerate(ROWS)
        ]

    duckdb_engine.run(write_csv(duckdb_engine, generate_day(1)))
    assert (
        duckdb_engine.run(write_csv(duckdb_engine, generate_day(1) + generate_day(2) + generate_day(3))).counts["users"]
        == 120
    )


def test_changed_where_condition_does_not_skip_comparison(duckdb_engine):
    duckdb_engine.run(write_csv(duckdb_engine, ROWS), where="timestamp > 1600000000")
    with pytest.raises(AuditError, match="interactions fell"):
        duckdb_engine.run(write_csv(duckdb_engine, ROWS[::-2]), where="timestamp > 1600086400")


def test_unknown_target_users_are_not_a_violation(duckdb_engine, options):
    target_users = duckdb_engine.write_file("target_users.csv", "user_id\nu1\nguest-a\nguest-b\nguest-c\n")
    for _ in range(2):
        record = duckdb_engine.call_api(
            "run", write_csv(duckdb_engine, ROWS), users=target_users, backfill="popular", **options
        )
    assert record.changed == {"similar_items": 0, "recommendations": 0}


def test_changed_share_matches_top_rank_difference(engine):
    engine = engine.audited.with_options(**PAPER_OPTIONS)

    def get_top_pairs(result):
        lists = {"similar_items": result.similar, "recommendations": result.recommendations}
        return {name: {row[:2] for row in rows if row[2] <= 10} for name, rows in lists.items()}

    previous = get_top_pairs(engine.run(write_csv(engine, ROWS), top_n=3))
    result = engine.run(write_csv(engine, NEXT_DAY), top_n=3, measure="jaccard")
    expected = {
        name: round(len(previous[name] - current_pairs) / len(previous[name]), 4)
        for name, current_pairs in get_top_pairs(result).items()
    }
    assert min(expected.values()) > 0
    assert result.record.changed == engine.call_api("runs").runs[0].changed == expected


@pytest.mark.slow
def test_cli_reports_changes_and_exits_with_1_on_violation(duckdb_engine):
    arguments = ("run", write_csv(duckdb_engine, ROWS), "--output", "out")
    run_cli(*arguments, cwd=duckdb_engine.directory)
    assert "0.0% in similar_items, 0.0% in recommendations" in run_cli(*arguments, cwd=duckdb_engine.directory).stdout
    write_csv(duckdb_engine, ROWS[::-2])
    assert run_cli(*arguments, cwd=duckdb_engine.directory).returncode == 1
    assert "The interactions fell" in run_cli(*arguments, "--accept-drop", cwd=duckdb_engine.directory).stdout


@pytest.mark.slow
def test_top_n_zero_preserves_users_covered_baseline(duckdb_engine, options):
    source = write_csv(duckdb_engine, ROWS)
    duckdb_engine.call_api("run", source, **options)
    for _ in range(2):
        duckdb_engine.call_api("run", source, top_n=0, **options)
    with pytest.raises(AuditError, match="recommendations fell from 40 to 1,"):
        duckdb_engine.call_api("run", source, users=duckdb_engine.write_file("one.csv", "user_id\nu1\n"), **options)


def test_deleted_result_file_is_not_a_violation(duckdb_engine):
    options = {"output": duckdb_engine.directory / "out"}
    duckdb_engine.run(write_csv(duckdb_engine, ROWS), **options)
    (duckdb_engine.directory / "out/recommendations.parquet").unlink()
    assert duckdb_engine.run(write_csv(duckdb_engine, ROWS), **options).record.changed == {"similar_items": 0}


@parametrize_corruptions(["half", "empty", "items", "users", "column", "stale"])
@pytest.mark.slow
def test_predict_rejects_corrupt_input(duckdb_engine, options, corruption):
    rows, header, message = CORRUPTIONS[corruption]
    # Unknown ids in --pairs do not count as published ids.
    pairs = [(user, item) for user, item, *_ in ROWS + rows] + [(f"guest{number}", "i1") for number in range(99)]
    options["pairs"] = write_csv(duckdb_engine, pairs, HEADER[:2], "pairs.csv")
    for _ in range(2):
        expected_id = duckdb_engine.call_api("predict", write_csv(duckdb_engine, ROWS), **options).run_id
    with pytest.raises(AuditError, match=message):
        duckdb_engine.call_api("predict", write_csv(duckdb_engine, rows, header), **options)
    assert get_published_id(duckdb_engine, options, "predict") == expected_id


@pytest.mark.parametrize("corruption", ["half", "empty", "items", "column"])
def test_recommend_rejects_corrupt_input(duckdb_engine, corruption):
    rows, header, message = CORRUPTIONS[corruption]
    duckdb_engine.run(ROWS)
    expected_id = duckdb_engine.call_api("recommend", write_csv(duckdb_engine, ROWS)).run_id
    with pytest.raises(AuditError, match=message):
        duckdb_engine.call_api("recommend", write_csv(duckdb_engine, rows, header))
    assert get_published_id(duckdb_engine, {}, "recommend") == expected_id


def test_recommend_accepts_smaller_batch_of_other_users(duckdb_engine):
    duckdb_engine.run(ROWS)
    previous = duckdb_engine.call_api("recommend", write_csv(duckdb_engine, ROWS))
    assert duckdb_engine.call_api("recommend", write_csv(duckdb_engine, NEXT_DAY[-3:])).compared_with == previous.run_id
