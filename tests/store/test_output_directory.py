"""An --output directory holds one complete run, and external files in it are not modified."""

import csv
import json

import pandas as pd
import pytest
from support.harness import PAPER_OPTIONS, SAMPLE, SMALL, generate_ratings, run_cli

from ssnm_sql import AuditError, InputError
from ssnm_sql.store import files
from ssnm_sql.store.directory import read_record


def test_output_replaces_only_managed_files(engine):
    output_directory = engine.write_file("output/notes.txt", "external").parent
    engine = engine.with_options(**PAPER_OPTIONS)
    engine.run(SMALL, output=output_directory)
    assert list(pd.read_parquet(output_directory / "similar_items.parquet")) == [
        "item_id",
        "similar_item_id",
        "rank",
        "similarity",
        "support",
    ]
    assert list(pd.read_parquet(output_directory / "recommendations.parquet")) == [
        "user_id",
        "item_id",
        "rank",
        "score",
        "because_item_id",
    ]
    assert engine.call_api("show", user="u1", output=output_directory).rows[0]["item_id"] == "C"
    engine.run(SMALL, output=output_directory, format="csv", top_n=0)
    assert sorted(path.name for path in output_directory.iterdir()) == [
        "model",
        "notes.txt",
        "run.json",
        "similar_items.csv",
    ]
    assert json.loads((output_directory / "run.json").read_text())["counts"]["neighbors"] == 4
    assert engine.list_tables() == set()


@pytest.mark.parametrize(
    "name", ["run.json", "similar_items.parquet", "recommendations.parquet/part-0", "model/external"]
)
def test_output_rejects_external_file_with_reserved_name(duckdb_engine, name):
    external_path = duckdb_engine.write_file(f"output/{name}", "{}")
    with pytest.raises(InputError, match="not written by ssnm-sql"):
        duckdb_engine.run(SMALL, output=duckdb_engine.directory / "output")
    assert [path for path in (duckdb_engine.directory / "output").rglob("*") if path.is_file()] == [external_path]


def test_output_recovers_from_failed_run_and_crash_during_installation(duckdb_engine, monkeypatch):
    output_directory = duckdb_engine.directory / "output"

    def read_files():
        return {
            path.relative_to(output_directory): path.read_bytes()
            for path in output_directory.rglob("*")
            if path.is_file()
        }

    duckdb_engine.run(source := duckdb_engine.create_source(generate_ratings(1)), output=output_directory)
    expected_files = read_files()
    with pytest.raises(AuditError):
        duckdb_engine.audited.run(source, output=output_directory, where="item_id in ('i12', 'i13')")
    assert read_files() == expected_files

    def install_one_file(staging_directory):
        if (staging_directory / "similar_items.parquet").exists():
            (staging_directory / "similar_items.parquet").replace(output_directory / "similar_items.parquet")

    with monkeypatch.context() as patch:
        patch.setattr(files, "install_committed_run", install_one_file)
        patch.setattr(files.FileDestination, "_clean_up", lambda self, error: self._lock.release())
        crashed_run_id = duckdb_engine.run(generate_ratings(2), output=output_directory).record.run_id
    assert duckdb_engine.run(generate_ratings(3), output=output_directory).record.previous_run_id == crashed_run_id
    assert read_files().keys() == expected_files.keys()


@pytest.mark.slow
def test_output_rejects_concurrent_run(duckdb_engine, monkeypatch):
    publish, concurrent_results = files.FileDestination.publish, []

    def publish_after_concurrent_run(self):
        concurrent_results.append(run_cli("run", SAMPLE, "--output", duckdb_engine.directory / "output"))
        publish(self)

    monkeypatch.setattr(files.FileDestination, "publish", publish_after_concurrent_run)
    record = duckdb_engine.run(SMALL, output=duckdb_engine.directory / "output").record
    assert (concurrent_results[0].returncode, "Another run is writing" in concurrent_results[0].stderr) == (2, True)
    assert read_record(duckdb_engine.directory / "output").run_id == record.run_id


def test_csv_output_escapes_formulas(engine):
    ids = ["=1+1", "+1", "-A1", "@SUM(A1)", "'=x", "-5", 'a,"b"', " padded "]
    engine.run([("u", item) for item in ids], min_support=1, output=engine.directory / "output", format="csv")
    with (engine.directory / "output/similar_items.csv").open(newline="") as file:
        written_ids = {row["item_id"] for row in csv.DictReader(file)}
    assert written_ids == {"'=1+1", "'+1", "'-A1", "'@SUM(A1)", "''=x", "-5", 'a,"b"', " padded "}
    rows = engine.call_api("show", item="=1+1", output=engine.directory / "output").rows
    assert {row["similar_item_id"].strip() for row in rows} == {item.strip() for item in ids[1:]}
    assert (engine.directory / "output/recommendations.csv").read_text().startswith("user_id,item_id,rank")
