import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest
from hypothesis import HealthCheck, settings
from support.harness import Harness

os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

QUICK_SUITE = "not cluster and not slow and (not spark or quick_spark)"
SPARK = pytest.mark.spark


def pytest_configure(config):
    """Select the quick suite, unless the command line selects tests by marker or by path."""
    if not config.option.markexpr:
        is_default = config.args_source != pytest.Config.ArgsSource.ARGS
        config.option.markexpr = QUICK_SUITE if is_default else "not cluster"


@pytest.fixture(scope="session")
def java():
    if shutil.which("java") is None and "JAVA_HOME" not in os.environ:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Spark tests need Java")


@pytest.fixture
def own_spark(java, monkeypatch):
    """For a process that starts Spark itself. A Connect session of the tests leaves this variable behind."""
    pytest.importorskip("py4j", reason="pyspark-client cannot start Spark")
    monkeypatch.delenv("SPARK_CONNECT_MODE_ENABLED", raising=False)


@pytest.fixture(scope="session")
def spark_session(java, tmp_path_factory):
    """A local session or, if SSNM_TEST_REMOTE is set, one on that Spark Connect server."""
    from pyspark.sql import SparkSession

    if remote := os.environ.get("SSNM_TEST_REMOTE"):
        session = SparkSession.builder.remote(remote).create()
    else:
        session = (
            SparkSession.builder.master("local[1]")
            .config("spark.driver.memory", "3g")
            .config(
                "spark.driver.extraJavaOptions",
                "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=400m",
            )
            .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("spark")))
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .getOrCreate()
        )
        session.sparkContext.setLogLevel("OFF")
    session.conf.set("spark.sql.shuffle.partitions", "2")
    # Far from UTC, so that any dependence on the zone shows.
    session.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    yield session
    session.stop()


@contextmanager
def _open_harness(name, request, tmp_path):
    if name == "duckdb":
        with duckdb.connect() as connection:
            connection.execute("set TimeZone = 'Asia/Kolkata'")
            yield Harness("duckdb", connection, tmp_path)
    else:
        session = request.getfixturevalue("spark_session")
        session.conf.set("spark.sql.ansi.enabled", str(name != "spark-legacy").lower())
        yield Harness("spark", session, tmp_path)


@pytest.fixture
def duckdb_engine(request, tmp_path):
    with _open_harness("duckdb", request, tmp_path) as harness:
        yield harness


@pytest.fixture(params=[pytest.param("spark", marks=SPARK)])
def spark(request, tmp_path):
    with _open_harness("spark", request, tmp_path) as harness:
        yield harness


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=SPARK)])
def engine(request, tmp_path):
    with _open_harness(request.param, request, tmp_path) as harness:
        yield harness


@pytest.fixture(params=["duckdb", pytest.param("spark-ansi", marks=SPARK), pytest.param("spark-legacy", marks=SPARK)])
def any_mode(request, tmp_path):
    """Both engines, and Spark with ANSI mode on and off."""
    with _open_harness(request.param, request, tmp_path) as harness:
        yield harness


@pytest.fixture(scope="session")
def shared():
    """The directory of public data sets and reference values, which is not part of the project."""
    directory = os.environ.get("SSNM_SHARED")
    if not directory or not Path(directory).is_dir():
        pytest.skip("SSNM_SHARED is not set")
    return Path(directory)
