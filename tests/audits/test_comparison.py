"""Every run that replaces a published result is compared with it: its totals, its rule sources and its new rows."""

import random
import shutil

import duckdb
import pytest
from support.harness import SAMPLE

import ssnm_sql
from ssnm_sql import AuditError

DAY_SECONDS = 86_400
START_TIME = 1_700_006_400
USERS = [f"c{index}" for index in range(120)]
ITEMS = [f"p{index}" for index in range(60)]


def generate_day(day, users=USERS, items=ITEMS, row_count=120):
    """Return the (user, item, value, time) rows of one day."""
    generator = random.Random(day)
    start_time = START_TIME + day * DAY_SECONDS
    return [
        (generator.choice(users), generator.choice(items), 1.0, start_time + generator.randrange(DAY_SECONDS))
        for _ in range(row_count)
    ]


def write_csv(harness, name, rows, header="user_id,item_id,quantity,timestamp"):
    return harness.write_file(name, "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


HISTORY = [row for day in range(10) for row in generate_day(day)]
NEXT_DAY = generate_day(10)


@pytest.fixture
def duckdb_engine(duckdb_engine):
    return duckdb_engine.audited


@pytest.mark.parametrize("name", ["sales_friday.csv", "sales_thursday (1).csv", "other/sales.csv"])
def test_run_is_compared_regardless_of_source_name(duckdb_engine, name):
    previous = duckdb_engine.run(write_csv(duckdb_engine, "sales_thursday.csv", HISTORY)).record
    with pytest.raises(AuditError, match="interactions fell.*--schema.*--accept-drop"):
        duckdb_engine.run(write_csv(duckdb_engine, name, HISTORY[-300:]))
    assert duckdb_engine.call_api("runs").published["run"] == previous.run_id
    assert duckdb_engine.run(write_csv(duckdb_engine, name, HISTORY + NEXT_DAY)).record.compared_with == previous.run_id


def test_run_is_compared_regardless_of_reading_options(duckdb_engine):
    source = duckdb_engine.create_source(HISTORY)
    duckdb_engine.run(source, output=duckdb_engine.directory / "out")
    with pytest.raises(AuditError, match="interactions fell.*--output.*--schema.*--accept-drop"):
        duckdb_engine.run(source, where="item_id < 'p4'", output=duckdb_engine.directory / "out")


def test_explicit_column_option_is_not_a_violation(duckdb_engine):
    source = duckdb_engine.create_source(HISTORY)
    duckdb_engine.run(source)
    assert duckdb_engine.run(source, time_col="none").record.accepted == []


def test_sample_run_is_replaced_without_accept_drop(duckdb_engine, monkeypatch):
    directory = shutil.copytree(SAMPLE.parent, duckdb_engine.directory / "clone/warehouse/sample")
    monkeypatch.chdir(directory)
    duckdb_engine.run("ratings.csv")
    monkeypatch.chdir(duckdb_engine.directory)
    assert duckdb_engine.run(HISTORY[:400]).record.accepted == []
    with pytest.raises(AuditError, match="known_ids"):
        duckdb_engine.run(SAMPLE)


@pytest.mark.parametrize(
    ("name", "extra_row"), [("ratings.csv", ""), ("warehouse/sample/ratings.csv", "u1,tea,4,1723714709\n")]
)
def test_copied_or_modified_sample_is_user_data(duckdb_engine, name, extra_row):
    duckdb_engine.run(duckdb_engine.write_file(name, SAMPLE.read_text() + extra_row))
    with pytest.raises(AuditError, match="known_ids"):
        duckdb_engine.run(HISTORY)


PAIRS = [(user, item) for user in USERS[:20] for item in ITEMS[:5]]
RULE_SOURCES = {
    "empty exclusions": ("exclude", "user_id,item_id", PAIRS, []),
    "unmatched exclusions": ("exclude", "user_id,item_id", PAIRS, PAIRS[:5] + [(f"x{u}", i) for u, i in PAIRS[5:]]),
    "truncated items": ("items", "item_id", [(item,) for item in ITEMS], [(item,) for item in ITEMS[:20]]),
    "unmatched users": ("users", "user_id", [(user,) for user in USERS], [("c1",), *((f"x{u}",) for u in USERS)]),
}


@pytest.mark.parametrize("case", RULE_SOURCES)
@pytest.mark.slow
def test_shrunken_rule_source_is_rejected(duckdb_engine, case):
    option, header, valid_rows, invalid_rows = RULE_SOURCES[case]

    def run_with_rules(rows):
        return duckdb_engine.run(
            HISTORY, backfill="popular", **{option: write_csv(duckdb_engine, "rules.csv", rows, header)}
        )

    run_with_rules(valid_rows)
    with pytest.raises(AuditError, match=f"complete_rules.* in --{option} fell from"):
        run_with_rules(invalid_rows)
    assert run_with_rules(valid_rows[5:]).record.accepted == []


def test_backfill_does_not_hide_loss_of_personalized_lists(duckdb_engine):
    duckdb_engine.run(HISTORY, backfill="popular")
    users = write_csv(duckdb_engine, "users.csv", [("c1",), *((f"x{user}",) for user in USERS)], "user_id")
    with pytest.raises(AuditError, match="personalized recommendations fell from 120 to 1,"):
        duckdb_engine.run(HISTORY, backfill="popular", users=users)


INVALID_DAYS = {
    "uppercase items": ([(u, i.upper(), *rest) for u, i, *rest in NEXT_DAY[:60]], "known item id with different case"),
    "swapped columns": ([(i, u, *rest) for u, i, *rest in NEXT_DAY[:30]], "user id in the item column"),
    "uppercase users": ([(u.upper(), *rest) for u, *rest in NEXT_DAY], "known user id with different case"),
    "prefixed items": ([(u, f"eu-{i}", *rest) for u, i, *rest in NEXT_DAY[:60]], "unknown item id, such as 'eu-p"),
    "prefixed users": ([(f"eu-{u}", *rest) for u, *rest in NEXT_DAY], "unknown user id, such as 'eu-c"),
}


@pytest.mark.parametrize("case", INVALID_DAYS)
@pytest.mark.slow
def test_invalid_new_rows_are_rejected(duckdb_engine, case):
    rows, message = INVALID_DAYS[case]
    duckdb_engine.run(HISTORY)
    with pytest.raises(AuditError, match=f"Audit valid_new_rows failed.*{message}"):
        duckdb_engine.run(HISTORY + rows)
    assert duckdb_engine.run(HISTORY + NEXT_DAY).record.accepted == []


@pytest.mark.parametrize("column_count", [2, 4], ids=["untimed", "timed"])
def test_invalid_file_among_new_files_is_rejected(engine, column_count):
    harness = engine.audited
    harness.run([row[:column_count] for row in HISTORY])
    rows = HISTORY + NEXT_DAY[60:] + INVALID_DAYS["swapped columns"][0] + INVALID_DAYS["uppercase items"][0][:4]
    with pytest.raises(AuditError, match="valid_new_rows.*user id in the item column"):
        harness.run([row[:column_count] for row in rows])


def test_predict_checks_new_rows(duckdb_engine):
    history = [(user, item, 1.0 + time % 5, time) for user, item, _, time in HISTORY]
    options = {"pairs": write_csv(duckdb_engine, "pairs.csv", PAIRS, "user_id,item_id")}
    duckdb_engine.call_api("predict", history, **options)
    with pytest.raises(AuditError, match="valid_new_rows"):
        duckdb_engine.call_api("predict", history + INVALID_DAYS["uppercase items"][0], **options)


@pytest.mark.parametrize(
    "rows",
    [
        generate_day(10, items=["launch1", "launch2"]),
        generate_day(10, items=ITEMS[:15] + [f"spring{index}" for index in range(30)]),
        generate_day(10, users=USERS[:30] + [f"campaign{index}" for index in range(90)]),
    ],
    ids=["product launch", "new collection", "campaign"],
)
def test_new_ids_of_a_valid_day_publish(duckdb_engine, rows):
    duckdb_engine.run(HISTORY)
    assert duckdb_engine.run(HISTORY + rows).record.accepted == []


def test_items_that_are_new_every_day_publish(duckdb_engine):
    days = [generate_day(day, items=[f"article{day}-{index}" for index in range(15)]) for day in range(11)]
    history = [row for rows in days[:10] for row in rows]
    duckdb_engine.run(history)
    assert duckdb_engine.run(history + days[10]).record.accepted == []


def test_overlapping_integer_ids_are_not_swapped_columns(duckdb_engine):
    history = [row for day in range(10) for row in generate_day(day, range(100), range(80))]
    duckdb_engine.run(history)
    assert duckdb_engine.run(history + generate_day(10, range(70), range(60, 100))).record.accepted == []


@pytest.mark.parametrize("users", [USERS[:60], USERS[60:]], ids=["same users", "other users"])
def test_recommend_batch_is_not_compared_for_staleness(duckdb_engine, users):
    duckdb_engine.run(HISTORY)
    previous = duckdb_engine.recommend(generate_day(10, USERS[:60])).record
    assert duckdb_engine.recommend(generate_day(3, users)).record.compared_with == previous.run_id


def test_recommend_batch_may_have_fewer_exclusions_but_not_none(duckdb_engine):
    def recommend_batch(users, pairs):
        return duckdb_engine.recommend(
            generate_day(10, users), exclude=write_csv(duckdb_engine, "exclude.csv", pairs, "user_id,item_id")
        )

    duckdb_engine.run(HISTORY)
    recommend_batch(USERS[:40], PAIRS)
    recommend_batch(USERS[40:80], [("c40", "p1")])
    with pytest.raises(AuditError, match="pairs in --exclude fell from 1 to 0"):
        recommend_batch(USERS[80:], [])


def test_record_of_rendered_script_is_not_a_baseline(tmp_path):
    source = tmp_path / "events.csv"
    source.write_text("user_id,item_id\n" + "".join(f"{user},{item}\n" for user, item, *_ in HISTORY))
    statements = ssnm_sql.render(source, warehouse=tmp_path)
    with duckdb.connect() as connection:
        for statement in statements:
            connection.execute(statement)
    (script_record,) = ssnm_sql.runs(warehouse=tmp_path).runs
    assert script_record.statistics.read.rows_read == 0
    record = ssnm_sql.run(SAMPLE, warehouse=tmp_path)
    assert (record.previous_run_id, record.accepted) == (script_record.run_id, [])
