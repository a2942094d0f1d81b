"""Creating and locking the DuckDB warehouse file."""

import subprocess
import sys
import threading

import duckdb
import pytest
from support.harness import SAMPLE

import ssnm_sql
from ssnm_sql import InputError, SsnmError
from ssnm_sql.engines.duckdb import warehouse


@pytest.mark.parametrize("location", ["md:shop", ":memory:", "s3://shop/warehouse"])
def test_warehouse_must_be_local_directory(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="--warehouse.*local or mounted"):
        ssnm_sql.run(SAMPLE, warehouse=location)
    assert list(tmp_path.iterdir()) == []


def test_new_warehouse_file_uses_duckdb_1_storage_format(tmp_path):
    ssnm_sql.run(SAMPLE, warehouse=tmp_path)
    with duckdb.connect(tmp_path / "warehouse.duckdb", read_only=True) as connection:
        (tags,) = connection.execute("select tags from duckdb_databases() where database_name = 'warehouse'").fetchone()
    assert tags["storage_version"] == "v1.0.0+"


@pytest.fixture
def reader_process(tmp_path):
    """A process that holds a read lock on the warehouse file until its standard input is closed."""
    ssnm_sql.run(SAMPLE, warehouse=tmp_path)
    script = (
        "import duckdb, sys\n"
        "connection = duckdb.connect('warehouse.duckdb', read_only=True)\n"
        "print(flush=True)\n"
        "sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        yield process


def test_run_waits_for_read_lock(reader_process, tmp_path):
    threading.Timer(1.5, reader_process.stdin.close).start()
    assert ssnm_sql.run(SAMPLE, warehouse=tmp_path).status == "succeeded"


def test_lock_timeout_names_holder_and_is_not_input_error(reader_process, tmp_path, monkeypatch):
    monkeypatch.setattr(warehouse, "LOCK_TIMEOUT_SECONDS", 0.3)
    with pytest.raises(SsnmError, match=f"in use by another process.*PID {reader_process.pid}") as raised:
        ssnm_sql.run(SAMPLE, warehouse=tmp_path)
    assert raised.value.exit_status == 1
    assert ssnm_sql.run(SAMPLE, warehouse=tmp_path, output=tmp_path / "out").status == "succeeded"
