"""Finding or starting a SparkSession, and reporting its errors."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.harness import ROOT, SAMPLE, run_cli

import ssnm_sql
from ssnm_sql import InputError
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.spark import runtime, session
from ssnm_sql.engines.spark.error_translation import extract_reason


def test_active_session_takes_precedence_over_spark_remote(spark, monkeypatch, tmp_path):
    monkeypatch.setenv("SPARK_REMOTE", f"unix://{tmp_path}/connect.sock")
    connection = ConnectionOptions(engine="spark")
    with ExitStack() as cleanup:
        assert session.acquire_session(connection, cleanup, needs_metastore=False) is spark.session


@pytest.mark.spark
def test_zipped_pyspark_requires_spark_home(own_spark, tmp_path):
    import pyspark

    archive = Path(pyspark.__file__).parent / "python/lib/pyspark.zip"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SPARK_")}
    environment["PYTHONPATH"] = os.pathsep.join([str(archive), str(ROOT)])
    process = run_cli("run", SAMPLE, "--engine", "spark", cwd=tmp_path, env=environment)
    assert process.returncode == 2, process.stderr
    assert "Set SPARK_HOME" in process.stderr


@pytest.mark.spark
def test_pyspark_client_requires_remote(monkeypatch):
    monkeypatch.setattr(runtime, "is_client_only", lambda: True)
    monkeypatch.setattr(session, "_get_active_session", lambda: None)
    monkeypatch.delenv("SPARK_REMOTE", raising=False)
    with pytest.raises(InputError, match="pyspark-client cannot start Spark. Set --remote"):
        ssnm_sql.run(SAMPLE, engine="spark")


def test_python_worker_error_reports_final_exception():
    error = RuntimeError(
        "An exception was thrown from the Python worker. Please see the stack trace below.\n"
        "[PYTHON_EXCEPTION] An exception was thrown from the Python worker: Traceback (most recent call last):\n"
        '  File "pyarrow/error.pxi", line 89, in pyarrow.lib.check_status\n'
        "pyarrow.lib.ArrowMemoryError: malloc of size 64 failed\n SQLSTATE: 38000"
    )
    assert extract_reason(error) == "pyarrow.lib.ArrowMemoryError: malloc of size 64 failed"


def test_zipped_package_error_suggests_archives(tmp_path):
    archive = shutil.make_archive(str(tmp_path / "package"), "zip", ROOT, "ssnm_sql")
    process = run_cli("run", SAMPLE, cwd=tmp_path, env=os.environ | {"PYTHONPATH": archive})
    assert process.returncode == 2, process.stderr
    assert "--archives" in process.stderr
