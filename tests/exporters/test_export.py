"""Exports to directories, URIs and plain tables, and the validation of the target."""

import csv
import json

import duckdb
import pytest
from filelock import FileLock
from support.exports import SPECIAL_IDS, build_ids, build_orders, group_lists, parse_entries
from support.harness import SAMPLE, SMALL, run_cli

import ssnm_sql
from ssnm_sql import InputError


def read_json_lines(path):
    parts = sorted(path.glob("part-*")) if path.is_dir() else [path]
    return [json.loads(line) for part in parts for line in part.read_bytes().splitlines()]


def read_lists(path, key_column):
    return {line[key_column]: parse_entries(line) for line in read_json_lines(path)}


@pytest.mark.smoke
def test_files_and_tables_contain_published_rows(engine, tmp_path):
    result = engine.run(build_orders(SPECIAL_IDS))
    directory = tmp_path / "it's out"
    engine.call_api("export", to=directory)
    assert read_lists(directory / "recommendations.jsonl", "user_id") == group_lists(result.recommendations)
    assert read_lists(directory / "similar_items.jsonl", "item_id") == group_lists(result.similar)

    engine.call_api("export", to=directory, format="parquet")
    assert not list(directory.glob("*.jsonl"))
    parts = directory / "similar_items.parquet"
    query = "select item_id, similar_item_id, rank, similarity, support from read_parquet(?) order by item_id, rank"
    assert duckdb.execute(query, [str(parts / "part-*" if parts.is_dir() else parts)]).fetchall() == result.similar

    for _ in range(2):
        exported = engine.call_api("export", table=f"{engine.schema}_serving.Shop")
    assert exported.outputs["recommendations"] == f"{engine.schema}_serving.shop_recommendations"
    rows = engine.run_sql(
        f"select user_id, item_id, rank, score, because_item_id, run_id from {exported.outputs['recommendations']}"
    )
    assert sorted(rows) == sorted((*row, result.record.run_id) for row in result.recommendations)
    assert exported.rows["recommendations"] == len(rows)


def test_spark_exports_to_uri_and_recreates_table_with_changed_columns(spark, tmp_path):
    result = spark.run([(1, 10), (1, 11), (2, 10), (3, 11), (3, 12)], min_support=1)
    external_file = spark.write_file("bucket/recommendations.jsonl/external_file", "keep")
    spark.call_api("export", to=f"file://{tmp_path}/bucket")
    path = tmp_path / "bucket" / result.record.run_id / "recommendations.jsonl"
    assert read_lists(path, "user_id") == group_lists(result.recommendations)
    assert external_file.read_text() == "keep"

    spark.run_sql(
        f"create table {spark.schema}.shop_similar_items (old int) using parquet comment 'Managed by ssnm-sql'"
    )
    spark.call_api("export", table="shop")
    columns = "item_id, similar_item_id, rank, similarity, support"
    assert spark.fetch_published("shop_similar_items", columns) == result.similar


def test_csv_escapes_spreadsheet_formulas(duckdb_engine, tmp_path):
    duckdb_engine.run([("=1+1", "A"), ("u2", "A"), ("u2", "B")], min_support=1)
    duckdb_engine.call_api("export", to=tmp_path / "out", format="csv")
    with (tmp_path / "out/recommendations.csv").open() as file:
        assert [(row["user_id"], row["item_id"]) for row in csv.DictReader(file)] == [("'=1+1", "B")]


@pytest.mark.parametrize("file_format", ["parquet", "csv"])
def test_export_reads_output_directory(duckdb_engine, tmp_path, file_format):
    expected = group_lists(duckdb_engine.run(build_orders(SPECIAL_IDS)).recommendations)
    duckdb_engine.run(build_orders(SPECIAL_IDS), output=tmp_path / "out", format=file_format)
    ssnm_sql.export(tmp_path / "lines", output=tmp_path / "out", warehouse=tmp_path / "none")
    assert read_lists(tmp_path / "lines/recommendations.jsonl", "user_id") == expected
    assert not (tmp_path / "none").exists()
    with pytest.raises(InputError, match="was not written by an export"):
        ssnm_sql.export(tmp_path / "out", output=tmp_path / "out", format=file_format)


def test_export_of_earlier_run_removes_stale_results(duckdb_engine, tmp_path):
    earlier_run = duckdb_engine.run(SMALL).record
    duckdb_engine.run(SMALL, based_on="users")
    directory = duckdb_engine.write_file("out/notes.txt", "external").parent
    duckdb_engine.call_api("export", to=directory)
    duckdb_engine.call_api("export", table="shop")
    assert {"user_id", "users"} == read_json_lines(directory / "similar_users.jsonl")[0].keys()
    duckdb_engine.call_api("export", to=directory, run=earlier_run.run_id, accept_drop=True)
    duckdb_engine.call_api("export", table="shop", run=earlier_run.run_id, accept_drop=True)
    names = {path.name for path in directory.glob("[!.]*")}
    assert names == {"export.json", "notes.txt", "recommendations.jsonl", "similar_items.jsonl"}
    assert json.loads((directory / "export.json").read_text())["run_id"] == earlier_run.run_id
    assert {name for name in duckdb_engine.list_tables() if "shop" in name} == {
        "shop_recommendations",
        "shop_similar_items",
    }


def test_missing_result_requires_accept_drop(engine, tmp_path):
    source = engine.create_source(build_orders(build_ids(0, 40)))
    targets = [{"to": tmp_path / "lists"}, {"table": "shop"}]
    targets += [{"to": tmp_path / f"[{name}]", "format": name} for name in ("csv", "parquet")]
    if engine.name == "spark":
        targets.append({"to": f"file://{tmp_path}/bucket"})
    engine.run(source)
    for target in targets:
        engine.call_api("export", **target)
    engine.run(source, top_n=0)

    for target in targets:
        with pytest.raises(InputError, match=r"has no recommendations.*--accept-drop"):
            engine.call_api("export", **target)
    assert read_json_lines(tmp_path / "lists/recommendations.jsonl")
    assert engine.run_sql(f"select * from {engine.schema}.shop_recommendations")

    for target in targets:
        engine.call_api("export", accept_drop=True, **target)
        engine.call_api("export", **target)
    assert not read_json_lines(tmp_path / "lists/recommendations.jsonl")
    assert not engine.run_sql(f"select * from {engine.schema}.shop_recommendations")


def test_external_files_and_tables_are_preserved(duckdb_engine, tmp_path):
    duckdb_engine.run(SMALL)
    for index, name in enumerate(["recommendations.jsonl", "export.json"]):
        external_file = duckdb_engine.write_file(f"out{index}/{name}", "[]")
        with pytest.raises(InputError, match=f"{name} was not written by an export"):
            duckdb_engine.call_api("export", to=external_file.parent)
        assert external_file.read_text() == "[]"
    duckdb_engine.run_sql(f"create table {duckdb_engine.schema}.shop_recommendations as select 1")
    with pytest.raises(InputError, match="shop_recommendations.*ssnm-sql"):
        duckdb_engine.call_api("export", table="shop")


def test_concurrent_export_to_directory_is_rejected(duckdb_engine, tmp_path):
    duckdb_engine.run(SMALL)
    with FileLock(tmp_path / ".ssnm_export.lock"), pytest.raises(InputError, match="Another export"):
        duckdb_engine.call_api("export", to=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either --to"),
        ({"to": "out", "table": "shop"}, "either --to"),
        ({"to": "s3://bucket/lists"}, "DuckDB cannot write to s3"),
        ({"to": "host=db password=x"}, "as a URL"),
        ({"to": "out", "namespace": "shop"}, "for PostgreSQL and Redis"),
        ({"table": "fresh"}, "reserved"),
        ({"table": "a-b"}, "letters, digits"),
        ({"to": "out"}, "ssnm-sql run"),
        ({"to": "out", "run": "17"}, "no finished run 17"),
    ],
)
def test_invalid_options_are_rejected(duckdb_engine, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        duckdb_engine.call_api("export", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_command_line_prints_summary_and_json(tmp_path):
    record = ssnm_sql.run(SAMPLE, warehouse=tmp_path / "warehouse")
    process = run_cli("export", "--table", "shop", cwd=tmp_path)
    assert f"{record.counts['recommendations']:,} rows in ssnm.shop_recommendations" in process.stdout, process.stderr
    assert "INFO tables done in" in process.stderr
    assert json.loads(run_cli("export", "lists", "--json", cwd=tmp_path).stdout)["run_id"] == record.run_id
