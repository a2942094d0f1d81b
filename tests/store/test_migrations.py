"""Runs stored in formats 1 and 2 are upgraded on reading. The write.py beside each fixture generated it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.harness import PAPER_OPTIONS, assert_rows_equal

from ssnm_sql import AuditError, InputError
from ssnm_sql.store.migrations import upgrade_record

TEST_DIRECTORY = Path(__file__).parent
KEEP_FIXTURES = {"keep_days": 1e6}
# The options that reproduce the published run of the format 2 fixture, which had no rating threshold.
RUN_OPTIONS = {"items": "items.csv", "items_where": "in_stock = 'true'", "backfill": "popular", "min_rating": "none"}
FORMAT_1_OPTIONS = {"measure": "cosine", **PAPER_OPTIONS, **KEEP_FIXTURES}
# In the format 1 fixture, tea is (5, 4, 2, 1) over ann, bob, cat and dan, and cup is (4, 5, 0, 3).
TEA_CUP_COSINE = 43 / (46 * 50) ** 0.5
LIST_COLUMNS = "user_id, item_id, rank, score, because_item_id"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copy_inputs(format_version):
    for path in (TEST_DIRECTORY / f"format_{format_version}").glob("*.csv"):
        shutil.copy(path, ".")


def restore_schema(harness, format_version):
    """Load a fixture into the harness's schema, and return its records of `run`, newest first."""
    name = f"format_{format_version}"
    copy_inputs(format_version)
    harness.run_sql(f"create schema {harness.schema}")
    for statement in (TEST_DIRECTORY / name / f"{harness.name}.sql").read_text().split(";\n\n"):
        harness.run_sql(statement.replace(name, harness.schema))
    return [record for record in harness.call_api("runs").runs if record.command == "run"]


def export_pairs(harness, **options):
    harness.call_api("export", to="exported", format="parquet", **options)
    return sorted(map(tuple, pd.read_parquet("exported/recommendations.parquet")[["user_id", "item_id"]].values))


def test_format_2_schema_supports_every_command(engine):
    harness = engine.audited
    published, previous = restore_schema(harness, 2)
    assert (published.format_version, previous.format_version) == (2, 2)
    expected = harness.fetch_published("recommendations", LIST_COLUMNS)
    rows = harness.call_api("show", user="fay", why=True).rows
    assert [row["item_id"] for row in rows] == [row[1] for row in expected if row[0] == "fay"]
    assert rows[0]["why"] == [{"because_item_id": "tea", "share": 1}]
    assert_rows_equal(harness.recommend("orders.csv", **KEEP_FIXTURES).recommendations, expected)
    assert export_pairs(harness) == sorted(row[:2] for row in expected)

    assert harness.call_api("rollback").run_id == previous.run_id
    harness.call_api("rollback", published.run_id)
    record = harness.run("orders.csv", **RUN_OPTIONS, **KEEP_FIXTURES).record
    assert (record.format_version, record.compared_with) == (3, published.run_id)
    assert harness.call_api("rollback").run_id == published.run_id


@pytest.mark.parametrize("file_format", ["parquet", "csv"])
@pytest.mark.parametrize("writer", ["duckdb", "spark"])
def test_format_2_output_directory_supports_every_command(duckdb_engine, writer, file_format):
    harness, output_directory = duckdb_engine.audited, Path(file_format)
    copy_inputs(2)
    shutil.unpack_archive(TEST_DIRECTORY / f"format_2/{writer}.zip")
    rows = harness.call_api("show", user="fay", why=True, output=output_directory).rows
    assert rows[0]["why"] == [{"because_item_id": "tea", "share": 1}]
    result = harness.recommend("orders.csv", model=output_directory)
    assert sorted(row[:2] for row in result.recommendations) == export_pairs(harness, output=output_directory)
    record = harness.run("orders.csv", output=output_directory, format=file_format, **RUN_OPTIONS).record
    assert record.compared_with
    assert (output_directory / "model").stat().st_mode & 0o777 == 0o700


def test_format_2_rules_without_data_are_rejected(duckdb_engine):
    harness = duckdb_engine
    restore_schema(harness, 2)
    with pytest.raises(InputError, match="used --items-where.*format 2.*Pass --items"):
        harness.recommend("orders.csv", items_where="none")
    harness.call_api("rollback")
    expected = harness.fetch_published("recommendations", LIST_COLUMNS)
    with pytest.raises(InputError, match="used --max-per.*format 2.*Pass --items.*--max-per none"):
        harness.recommend("orders.csv")
    with pytest.raises(InputError, match="used --exclude.*format 2.*--exclude none"):
        harness.recommend("orders.csv", items="items.csv")
    result = harness.recommend("orders.csv", items="items.csv", exclude="exclusions.csv", **KEEP_FIXTURES)
    assert_rows_equal(result.recommendations, expected)
    assert "cup" in harness.recommend("orders.csv", max_per="none", exclude="none", **KEEP_FIXTURES).get_items_for(
        "fay"
    )


@pytest.mark.parametrize("option", ["items", "exclude"])
def test_format_1_rules_without_data_are_rejected(duckdb_engine, option):
    published, _ = restore_schema(duckdb_engine, 1)
    edited_record = f"""replace(record, '"{option}": null', '"{option}": "rule.csv"')"""
    duckdb_engine.run_sql(f"update {duckdb_engine.schema}.ssnm_{published.run_id}_record set record = {edited_record}")
    with pytest.raises(InputError, match=f"used --{option}.*format 1.*--{option} none"):
        duckdb_engine.recommend("orders.csv")
    assert duckdb_engine.recommend("orders.csv", **{option: "none"}).recommendations


def test_format_1_schema_is_exported_and_has_no_histories(duckdb_engine):
    restore_schema(duckdb_engine, 1)
    assert export_pairs(duckdb_engine) == sorted(
        row[:2] for row in duckdb_engine.fetch_published("recommendations", LIST_COLUMNS)
    )
    with pytest.raises(InputError, match="stored no histories"):
        duckdb_engine.call_api("show", user="bob", why=True)


def test_format_1_output_directory_is_exported_and_has_no_model(duckdb_engine):
    copy_inputs(1)
    shutil.unpack_archive(TEST_DIRECTORY / "format_1/directories.zip")
    assert ("bob", "pot") in export_pairs(duckdb_engine, output="spark-csv")
    with pytest.raises(InputError, match="did not store its model"):
        duckdb_engine.recommend("orders.csv", model="spark-csv")


def assert_run_is_audit_baseline(harness, **options):
    """Assert that a new run is audited against the published run, and return the new record."""
    harness, orders = harness.audited, Path("orders.csv")
    original_text = orders.read_text()
    orders.write_text(original_text.replace(",tea,", ",TEA,").replace(",cup,", ",CUP,").replace(",pot,", ",POT,"))
    with pytest.raises(AuditError, match="item ids.*1 of the 4"):
        harness.run(orders, **FORMAT_1_OPTIONS, **options)
    orders.write_text(original_text)
    record = harness.run(orders, **FORMAT_1_OPTIONS, **options).record
    assert record.changed == {"similar_items": 0, "recommendations": 0}
    return record


@pytest.mark.smoke
def test_format_1_schema_supports_every_command(engine):
    restore_schema(engine, 1)
    listing = engine.call_api("runs")
    cosine, jaccard = listing.runs
    assert (listing.published, jaccard.measure["name"]) == ({"run": cosine.run_id}, "jaccard")
    assert (cosine.format_version, cosine.counts["interactions"]) == (1, 12)
    assert engine.call_api("show", item="tea").rows[0]["similarity"] == pytest.approx(TEA_CUP_COSINE)
    assert [row["item_id"] for row in engine.call_api("show", user="bob").rows] == ["pot", "=jam"]

    fresh = engine.recommend([("new", "tea", 1.0)], **KEEP_FIXTURES)
    assert fresh.get_items_for("new") == ["cup", "pot", "=jam"]
    assert fresh.recommendations[0][3] == pytest.approx(TEA_CUP_COSINE)

    assert engine.call_api("rollback").run_id == jaccard.run_id
    assert engine.call_api("show", item="tea").rows[0]["similarity"] == 0.75
    engine.call_api("rollback", cosine.run_id)

    record = assert_run_is_audit_baseline(engine)
    assert (record.previous_run_id, engine.call_api("show", item="tea").rows[0]["run_id"]) == (
        cosine.run_id,
        record.run_id,
    )
    assert engine.call_api("rollback").run_id == cosine.run_id


def test_format_1_output_directory_supports_show_and_run(engine):
    check_format_1_directory(engine, engine.name, "parquet" if engine.name == "duckdb" else "csv")


@pytest.mark.parametrize(("writer", "file_format"), [("duckdb", "csv"), ("spark", "parquet")])
def test_format_1_output_directory_is_read_by_duckdb(duckdb_engine, writer, file_format):
    check_format_1_directory(duckdb_engine, writer, file_format)


def check_format_1_directory(harness, writer, file_format):
    copy_inputs(1)
    shutil.unpack_archive(TEST_DIRECTORY / "format_1/directories.zip", harness.directory)
    output_directory = harness.directory / f"{writer}-{file_format}"
    assert harness.call_api("show", item="tea", output=output_directory).rows[0]["similarity"] == pytest.approx(
        TEA_CUP_COSINE
    )
    assert [row["item_id"] for row in harness.call_api("show", user="bob", output=output_directory).rows] == [
        "pot",
        "=jam",
    ]
    record = assert_run_is_audit_baseline(harness, output=output_directory, format=file_format)
    assert record.run_id in (output_directory / "run.json").read_text()
    assert harness.call_api("show", item="tea", output=output_directory).rows[0]["similarity"] == pytest.approx(
        TEA_CUP_COSINE
    )


@pytest.mark.parametrize(("path", "expected"), [("warehouse/sample/ratings.csv", True), ("ratings.csv", False)])
def test_upgraded_record_recognizes_sample_by_path(path, expected):
    record = upgrade_record({"format_version": 1, "command": "run", "settings": {"input": path}})
    assert record["input_is_sample"] == expected


def test_format_2_repurchase_rates_reproduce_stored_lists(duckdb_engine):
    shutil.unpack_archive(TEST_DIRECTORY / "format_2/repurchases.zip")
    assert Path("output/model/rebuy_rates.parquet").exists()
    stored_lists = pd.read_parquet("output/recommendations.parquet").sort_values(["user_id", "rank"])
    expected = list(stored_lists[["user_id", "item_id", "rank", "score"]].itertuples(index=False))
    result = duckdb_engine.recommend("purchases.csv", model="output", only_seen=True)
    assert expected
    assert_rows_equal([row[:4] for row in result.recommendations], expected)
    rows = duckdb_engine.call_api("show", user="u1", why=True, output="output").rows
    assert [row["item_id"] for row in rows] == [row.item_id for row in expected if row.user_id == "u1"]
    assert rows[0]["why"]
