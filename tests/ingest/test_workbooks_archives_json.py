"""Workbooks, archives and JSON."""

import bz2
import gzip
import json
import lzma
import zipfile
from datetime import datetime

import openpyxl
import pytest
from support.samples import EXPECTED_EVENTS, fetch_events, format_delimited

from ssnm_sql import InputError
from ssnm_sql.ingest import compression, workbooks


def write_workbook(harness, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(harness.directory / "data.xlsx")
    return harness.directory / "data.xlsx"


def write_zip(harness, members):
    with zipfile.ZipFile(harness.directory / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return harness.directory / "data.zip"


def format_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_workbook_title_and_notes_sheet_are_skipped(engine):
    rows = [
        ["Orders"],
        [],
        [None, "User", "Item", "Rating", "Date"],
        [None, 17850, "007", 4.5, datetime(2024, 1, 1, 1)],
    ]
    path = write_workbook(engine, About=[["Made on Monday"]], Orders=rows)
    assert fetch_events(engine, path)[0] == [("17850", "007", 4.5, 1_704_070_800)]


@pytest.mark.smoke
def test_workbook_with_two_data_sheets_is_rejected(duckdb_engine):
    rows = [["user", "item"], [1, 2]]
    with pytest.raises(InputError, match="2 sheets with data .May, June"):
        fetch_events(duckdb_engine, write_workbook(duckdb_engine, May=rows, June=rows))


def test_compressed_file_is_read_and_multi_file_zip_is_rejected(duckdb_engine):
    assert (
        fetch_events(
            duckdb_engine,
            write_zip(duckdb_engine, {"export/a.csv": format_delimited(), "__MACOSX/export/._a.csv": "x"}),
        )[0]
        == EXPECTED_EVENTS
    )
    assert fetch_events(
        duckdb_engine, write_zip(duckdb_engine, {"a.jsonl": format_json_lines({"user": 1, "item": 2})})
    )[0] == [("1", "2", 1, None)]
    for suffix, compress in (("GZ", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress)):
        assert (
            fetch_events(
                duckdb_engine, duckdb_engine.write_file(f"a.csv.{suffix}", compress(format_delimited().encode()))
            )[0]
            == EXPECTED_EVENTS
        )
    with pytest.raises(InputError, match="contains 2 files"):
        fetch_events(
            duckdb_engine, write_zip(duckdb_engine, {"a.csv": format_delimited(), "b.csv": format_delimited()})
        )


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx", "a.csv.gz"])
def test_corrupt_archive_error_names_file(duckdb_engine, name):
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        fetch_events(duckdb_engine, duckdb_engine.write_file(name, format_delimited()))


def test_decompressed_size_over_limit_is_rejected(duckdb_engine, monkeypatch):
    monkeypatch.setattr(compression, "MAX_UNCHECKED_BYTES", 100_000)
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 10_000)
    content = "user,item\n" + "u,x\n" * 500_000
    for path in (
        write_zip(duckdb_engine, {"a.csv": content}),
        duckdb_engine.write_file("a.csv.gz", gzip.compress(content.encode())),
    ):
        with pytest.raises(InputError, match="over 200 times its size"):
            fetch_events(duckdb_engine, path)
    with pytest.raises(InputError, match="decompresses to over 10,000 bytes"):
        fetch_events(duckdb_engine, write_workbook(duckdb_engine, Orders=[["user", "item"]] * 500))


@pytest.mark.parametrize(("indent", "encoding"), [(None, "utf-8-sig"), (2, "utf-16")])
def test_json_array_is_read(duckdb_engine, indent, encoding):
    content = json.dumps([{"user_id": 1, "item_id": "é"}, {"item_id": 7, "user_id": "007"}], indent=indent)
    rows = fetch_events(
        duckdb_engine, duckdb_engine.write_file("data.json", content.encode(encoding)), encoding=encoding
    )[0]
    assert [row[:2] for row in rows] == [("007", "7"), ("1", "é")]


@pytest.mark.parametrize("is_remote", [False, True])
def test_nested_keys_and_keys_after_sample_are_detected(engine, monkeypatch, is_remote):
    if is_remote and engine.name == "spark":
        monkeypatch.setattr("ssnm_sql.ingest.locating._find_local_matches", lambda location: [])
    record = {"user": {"id": 1}, "item_id": "x", "more": {"star count": 4}}
    path = engine.write_file(
        "data.jsonl", format_json_lines(*[record] * 400, record | {"item_id": "y", "ts": 1_700_000_000})
    )
    assert set(fetch_events(engine, path, value_col="more.star count")[0]) == {
        ("1", "x", 4, None),
        ("1", "y", 4, 1.7e9),
    }
    with pytest.raises(InputError, match="no column 'more.stars'.*Did you mean 'more.star count'"):
        fetch_events(engine, path, value_col="more.stars")


def test_json_key_renamed_after_sample_is_rejected(duckdb_engine):
    guest = {"session": 5, "item_id": 1}
    records = [{"user_id": 1, "item_id": 1}, guest] * 200
    assert (
        fetch_events(duckdb_engine, duckdb_engine.write_file("a.jsonl", format_json_lines(*records)))[1][
            "dropped_no_user"
        ]
        == 200
    )
    path = duckdb_engine.write_file("b.jsonl", format_json_lines(*records, {"buyer": 2, "item_id": 1}))
    with pytest.raises(InputError, match="key 'user_id'.*later records have 'buyer'"):
        fetch_events(duckdb_engine, path)


@pytest.mark.parametrize("options", [{}, {"item_col": "items"}])
def test_json_array_column_is_rejected_as_item_id(duckdb_engine, options):
    with pytest.raises(InputError, match="'items'.* contains lists"):
        fetch_events(
            duckdb_engine,
            duckdb_engine.write_file("data.jsonl", format_json_lines({"user_id": 1, "items": [1, 2]})),
            **options,
        )


def test_sparse_json_value_key_requires_value_col(duckdb_engine):
    path = duckdb_engine.write_file(
        "data.jsonl", format_json_lines(*[{"user": 1, "item": 1}] * 400, {"user": 1, "item": 2, "rating": 4})
    )
    with pytest.raises(InputError, match="lack the key 'rating'.*--binary"):
        fetch_events(duckdb_engine, path)
    assert fetch_events(duckdb_engine, path, value_col="rating")[0] == [("1", "2", 4, None)]


@pytest.mark.slow
def test_oversized_json_record_error_names_file_and_limit(duckdb_engine):
    record = json.dumps({"user_id": 1, "item_id": 2, "note": "x" * 1000})
    path = duckdb_engine.write_file("wrapped.json", '{"data": [' + ",".join([record] * 29_000) + "]}")
    with pytest.raises(InputError, match=r"wrapped.json has a JSON record over the limit of [\d,]+ bytes"):
        fetch_events(duckdb_engine, path)
