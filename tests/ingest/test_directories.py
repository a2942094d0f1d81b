"""Every file of a directory is read, reported as skipped, or rejected."""

import gzip
from pathlib import PureWindowsPath

import pytest
from support.harness import Harness
from support.samples import EXPECTED_EVENTS, HEADER, ROWS, fetch_events, format_delimited

from ssnm_sql import InputError
from ssnm_sql.engines.spark import files as spark_files
from ssnm_sql.ingest import locating


@pytest.fixture(params=["local", pytest.param("remote", marks=pytest.mark.spark)])
def file_system(request, tmp_path, monkeypatch):
    """A harness that lists directories locally, and one that lists them through Spark as on a remote file system."""
    if request.param == "local":
        return request.getfixturevalue("duckdb_engine")
    monkeypatch.setattr(locating, "_find_local_matches", lambda location: [])
    return Harness("spark", request.getfixturevalue("spark_session"), tmp_path)


def write_daily_files(harness, directory="in"):
    for day, row in enumerate(ROWS):
        path = harness.write_file(f"{directory}/{day}.csv", format_delimited(rows=[HEADER, row]))
    return path.parent


def test_non_data_files_are_skipped_and_reported(file_system):
    directory = write_daily_files(file_system)
    file_system.write_file("in/MD5SUMS", "0cc175b9c0f1b6a831c399e269772661  0.csv\n")
    file_system.write_file("in/3.csv.part", format_delimited())
    rows, counts = fetch_events(file_system, directory)
    assert (rows, counts["notes"]["files"]) == (EXPECTED_EVENTS, "3 of data; 2 skipped: 3.csv.part, MD5SUMS")


def test_partition_value_may_contain_space_and_percent_escape(file_system):
    rows, _ = fetch_events(
        file_system, write_daily_files(file_system, "in/hour=1 May 00%3A00").parent, where="hour = '1 May 00:00'"
    )
    assert rows == EXPECTED_EVENTS


def test_column_missing_from_one_file_is_reported(duckdb_engine):
    duckdb_engine.write_file("in/a.csv", "user,item,rating\nu,x,1\n")
    with pytest.raises(InputError, match="only one has the value column 'rating'"):
        fetch_events(duckdb_engine, duckdb_engine.write_file("in/b.csv", "user,item\nu,y\n").parent)


def test_headerless_file_with_other_delimiter_is_rejected(duckdb_engine):
    duckdb_engine.write_file("in/a.csv", "user,item\nu,x\n")
    with pytest.raises(InputError, match="do not all have the same columns.*hashes.txt"):
        fetch_events(duckdb_engine, duckdb_engine.write_file("in/hashes.txt", "0cc175b9  a.csv\n").parent)


def test_empty_file_requires_success_marker(file_system):
    directory = write_daily_files(file_system)
    file_system.write_file("in/3.csv", "")
    with pytest.raises(InputError, match="3.csv is empty"):
        fetch_events(file_system, directory)
    file_system.write_file("in/_SUCCESS", "")
    file_system.write_file("in/4.csv.gz", gzip.compress(b""))
    rows, counts = fetch_events(file_system, directory)
    assert rows == EXPECTED_EVENTS
    assert "3.csv" in counts["notes"]["files"]


def test_symlinks_are_followed_once_and_broken_ones_are_rejected(duckdb_engine):
    directory = write_daily_files(duckdb_engine)
    (directory / "more").symlink_to(
        duckdb_engine.write_file("elsewhere/a.csv", format_delimited(rows=[HEADER, ("z", *ROWS[0][1:])])).parent
    )
    (directory / "loop").symlink_to(directory)
    (directory / "00-latest.csv").symlink_to(directory / "2.csv")
    rows, counts = fetch_events(duckdb_engine, directory)
    assert sorted(row[0] for row in rows) == sorted(["z", *(row[0] for row in ROWS)])
    assert counts["notes"]["files"] == "4 of data; 2 skipped: 00-latest.csv, loop"
    (directory / "broken.csv").symlink_to(directory / "nothing")
    with pytest.raises(InputError, match="broken.csv"):
        fetch_events(duckdb_engine, directory)


@pytest.mark.parametrize(
    "metadata_path", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"]
)
def test_versioned_table_is_rejected_at_any_directory_level(file_system, metadata_path):
    partition = write_daily_files(file_system, "lake/orders/data/day=1")
    file_system.write_file(f"lake/orders/{metadata_path}", "{}")
    table = file_system.directory / "lake/orders"
    for source in (table.as_uri(), table.parent, f"{table}/data/*/*.csv", partition):
        with pytest.raises(InputError, match="versioned table"):
            fetch_events(file_system, source)


@pytest.mark.smoke
def test_id_with_and_without_zero_fraction_across_files_is_rejected(engine):
    engine.write_file("in/a.csv", "user,item\n17,x\nc18,x\n")
    directory = engine.write_file("in/b.csv", "user,item\n17.0,y\n19.0,x\n").parent
    with pytest.raises(InputError, match=r"user ids in two ways, as 17 and 17\.0"):
        fetch_events(engine, directory)


def test_file_uri_may_contain_percent_escapes(duckdb_engine):
    assert fetch_events(duckdb_engine, write_daily_files(duckdb_engine, "my data").as_uri())[0] == EXPECTED_EVENTS


def test_windows_path_is_converted_to_hadoop_uri(monkeypatch):
    class WindowsPath(PureWindowsPath):
        def as_uri(self):
            return f"file:///{self.as_posix().replace(' ', '%20')}"

    monkeypatch.setattr(spark_files, "Path", WindowsPath)
    assert spark_files.to_uri(r"C:\my data\a.csv") == "file:///C:/my data/a.csv"
