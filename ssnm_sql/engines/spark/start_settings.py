"""Computes the settings for a new SparkSession from the caller's options and the site's configuration."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import psutil

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.spark import runtime
from ssnm_sql.engines.spark.resources import parse_size_bytes
from ssnm_sql.errors import InputError

LOCAL_JAVA_OPTIONS = (
    # Optimize for throughput, and avoid full collections that only grow the heap and the metaspace.
    "-XX:+UseParallelGC -XX:InitialRAMPercentage=15 -XX:MetaspaceSize=512m"
    # Reserve the optimizing compiler for per-row code. Otherwise it spends a core on compiling Spark's planner.
    " -XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=20000"
    " -XX:Tier4CompileThreshold=200000 -XX:Tier4BackEdgeThreshold=200000"
) + (" -XX:+UseTransparentHugePages" if sys.platform == "linux" else "")
YOUNG_GENERATION_MB_PER_CORE = 1024
CGROUP_MEMORY_LIMIT_PATH = Path("/sys/fs/cgroup/memory.max")
METASTORE_SETTING_PATTERN = re.compile(r"hive\.metastore\.(uris|client)|javax\.jdo")


def build_local_settings(heap: str) -> dict[str, str]:
    """Return the settings for a JVM that runs all tasks on this machine. `heap` is a size such as "8g"."""
    # A block's hash map should be collected in the young generation. Rows are streamed, so more would be wasted.
    young_mb = min(YOUNG_GENERATION_MB_PER_CORE * (os.cpu_count() or 1), parse_size_bytes(heap) // 2**20 // 3)
    return {
        "spark.driver.memory": heap,
        "spark.driver.defaultJavaOptions": f"{LOCAL_JAVA_OPTIONS} -XX:MaxNewSize={young_mb}m",
        # Every sort and hash map clears one page, and a large heap would make that 64 MB.
        "spark.buffer.pageSize": "4m",
    }


def build_start_settings(
    connection: ConnectionOptions, temporary_directory: Path, *, needs_metastore: bool
) -> dict[str, str]:
    """Return the settings of `connection`, plus defaults for those that the site has not configured.

    A local session without a metastore keeps its tables in `temporary_directory`, unless `needs_metastore` is true.
    """
    option_settings = {"spark.master": connection.master, "spark.hadoop.hive.metastore.uris": connection.metastore}
    explicit_settings = {key: value for key, value in option_settings.items() if value} | dict(connection.conf)
    configured = _read_site_settings() | explicit_settings
    is_local = configured.get("spark.master", "local").startswith("local")
    defaults = {
        "spark.app.name": "ssnm-sql",
        "spark.master": "local[*]",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.catalogImplementation": "hive",
    }
    if is_local:
        default_heap_mb = max(1024, _get_machine_memory_bytes() // 2**20 // 2)
        heap = configured.get("spark.driver.memory", f"{default_heap_mb}m")
        defaults |= {**build_local_settings(heap), "spark.ui.enabled": "false"}
    if is_local or re.match(r"spark://(127\.0\.0\.1|localhost):", configured["spark.master"]):
        # No other machine takes part, so Spark listens only on loopback.
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    has_metastore = _has_hive_site() or any(METASTORE_SETTING_PATTERN.search(key) for key in configured)
    if not has_metastore and is_local and not needs_metastore:
        defaults["spark.sql.catalogImplementation"] = "in-memory"
        defaults["spark.sql.warehouse.dir"] = str(temporary_directory / "tables")
    elif not has_metastore:
        defaults |= _prepare_embedded_metastore(connection.warehouse.resolve() / "spark")
    return {key: value for key, value in defaults.items() if key not in configured} | explicit_settings


def _prepare_embedded_metastore(directory: Path) -> dict[str, str]:
    """Create `directory`, and return the settings for a Derby metastore and its tables in it."""
    if ";" in str(directory):
        raise InputError("The path of the embedded metastore cannot contain ';'. Choose another --warehouse.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {directory}: {error.strerror}. Check --warehouse.") from error
    database_url = f"jdbc:derby:;databaseName={directory / 'metastore'};create=true"
    return {
        "spark.sql.warehouse.dir": str(directory / "tables"),
        "spark.hadoop.javax.jdo.option.ConnectionURL": database_url,
        "spark.driver.extraJavaOptions": "-Dderby.stream.error.field=java.lang.System.err",
    }


def _get_machine_memory_bytes() -> int:
    """Return the physical memory, or the container's limit if that is lower."""
    limit = CGROUP_MEMORY_LIMIT_PATH.read_text().strip() if CGROUP_MEMORY_LIMIT_PATH.exists() else "max"
    return min(psutil.virtual_memory().total, int(limit) if limit.isdigit() else sys.maxsize)


def _find_conf_directory() -> Path:
    """Return Spark's configuration directory.

    Do not call this under spark-submit: a YARN container has no SPARK_HOME, and pyspark exits if it finds none.
    """
    import pyspark

    spark_home = Path(os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent)
    if not spark_home.is_dir():
        raise InputError(f"Spark was not found in {spark_home}. Set SPARK_HOME, or start the job with spark-submit.")
    from pyspark.find_spark_home import _find_spark_home

    return Path(os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf"))


def _has_hive_site() -> bool:
    from pyspark import SparkContext

    if runtime.is_submitted():
        SparkContext._ensure_initialized()
        jvm: Any = SparkContext._jvm
        return jvm.Thread.currentThread().getContextClassLoader().getResource("hive-site.xml") is not None
    directories = (_find_conf_directory(), os.environ.get("HADOOP_CONF_DIR"), os.environ.get("YARN_CONF_DIR"))
    return any(Path(directory, "hive-site.xml").exists() for directory in directories if directory)


def _read_site_settings() -> dict[str, str]:
    """Return the settings passed to spark-submit or, if no JVM is running yet, those that it will read."""
    from pyspark import SparkConf, SparkContext

    if runtime.is_submitted():
        SparkContext._ensure_initialized()
        return dict(SparkConf().getAll())
    defaults_path = _find_conf_directory() / "spark-defaults.conf"
    defaults_text = defaults_path.read_text(encoding="latin-1") if defaults_path.exists() else ""
    settings = dict(re.findall(r"(?m)^\s*(spark\.[^\s=:]+)[\s=:]+(.*?)\s*$", defaults_text))
    arguments = os.environ.get("PYSPARK_SUBMIT_ARGS", "")
    arguments = arguments.replace("--master", "spark.master").replace("--driver-memory", "spark.driver.memory")
    return settings | dict(re.findall(r"(spark\.[\w.]+)[\s=]+(\S+)", arguments))
