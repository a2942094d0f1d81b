"""Starts a SparkSession, connects to one, or reuses the caller's."""

import logging
import os
import re
import shutil
import signal
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.spark import runtime
from ssnm_sql.engines.spark.error_translation import extract_reason
from ssnm_sql.engines.spark.log import redirect_child_output
from ssnm_sql.engines.spark.start_settings import build_start_settings
from ssnm_sql.errors import InputError
from ssnm_sql.redaction import register_secrets

CONNECT_TIMEOUT_SECONDS = 20


def acquire_session(connection: ConnectionOptions, cleanup: ExitStack, *, needs_metastore: bool) -> Any:
    """Return the session of `connection`, the active session, or a new session that `cleanup` stops.

    A new local session starts an embedded metastore only if `needs_metastore` is true.
    """
    if connection.session is not None:
        return connection.session
    if find_spec("pyspark") is None:
        raise InputError("--engine spark needs pyspark. Install this package with its [spark] extra.")
    warnings.filterwarnings("ignore", module=r"pyspark\.")
    if connection.remote:
        return _connect_to_server(connection.remote, "--remote", cleanup)
    if (active_session := _get_active_session()) is not None:
        if connection.master or connection.metastore:
            raise InputError("A SparkSession is already running, so `master` and `metastore` cannot apply. Omit them.")
        return active_session
    if remote_url := os.environ.get("SPARK_REMOTE"):
        return _connect_to_server(remote_url, "SPARK_REMOTE", cleanup)
    if runtime.is_client_only():
        raise InputError("pyspark-client cannot start Spark. Set --remote, or replace it with the [spark] extra.")
    if not runtime.is_submitted():
        _require_java()
    return _start_session(connection, cleanup, needs_metastore=needs_metastore)


def _get_active_session() -> Any:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None


def _require_java() -> None:
    java_home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(java_home, "bin")) if java_home else None):
        raise InputError(
            f"--engine spark needs Java, but none was found {'in JAVA_HOME' if java_home else 'on the PATH'}. "
            "Install Java 17 or later, or use --engine duckdb."
        )


def _start_session(connection: ConnectionOptions, cleanup: ExitStack, *, needs_metastore: bool) -> Any:
    """Start a session whose JVM writes to a log file, and report a failure with the last error in that log."""
    temporary_directory = Path(cleanup.enter_context(TemporaryDirectory(prefix="ssnm-sql-")))
    log_path = connection.spark_log or temporary_directory / "spark.log"
    for logger_name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger", "py4j"):
        logging.getLogger(logger_name).disabled = True
    try:
        with redirect_child_output(log_path):
            settings = build_start_settings(connection, temporary_directory, needs_metastore=needs_metastore)
            session = _create_session(settings)
    except InputError:
        raise
    except Exception as error:
        error_lines = re.findall(r"(?m)^.*(?:Error|Exception|ERROR)\b.*$", log_path.read_text(errors="replace"))
        cause = error_lines[-1].strip() if error_lines else extract_reason(error)
        raise InputError(f"Spark did not start: {cause} Check Java (17 or later), --master and --conf.") from error
    cleanup.callback(session.stop)
    return session


def _create_session(settings: Mapping[str, str]) -> Any:
    from pyspark import SparkConf, SparkContext, java_gateway
    from pyspark.sql import SparkSession

    if SparkContext._gateway is None:
        # Launch settings also apply to every later session in this process, so SQL and Hadoop settings are omitted.
        jvm_settings = [(key, value) for key, value in settings.items() if not re.match(r"spark\.(sql|hadoop)\.", key)]
        launch_gateway: Any = java_gateway.launch_gateway
        # Schedulers signal the whole process group. The JVM must survive that, so that work tables can be dropped.
        gateway = launch_gateway(SparkConf().setAll(jvm_settings), popen_kwargs={"start_new_session": True})
        SparkContext._ensure_initialized(gateway=gateway)
    interrupt_handler = signal.getsignal(signal.SIGINT)
    session = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    if interrupt_handler is not None and signal.getsignal(signal.SIGINT) is not interrupt_handler:
        signal.signal(signal.SIGINT, interrupt_handler)  # pyspark's handler would call into the JVM
    return session


def _connect_to_server(url: str, option: str, cleanup: ExitStack) -> Any:
    """Return a session on the Spark Connect server `url`. Error messages name `option` as the URL's origin."""
    from pyspark.sql import SparkSession

    register_secrets(url)
    if not url.startswith("sc://"):
        raise InputError(f"{option} takes a Spark Connect URL, such as sc://host:15002.")
    try:
        import grpc
        from pyspark.sql.connect.client import core
    except ImportError as error:
        raise InputError(f"{option} needs the Spark Connect client. Install the [connect] extra.") from error
    builder_class: Any = getattr(core, "DefaultChannelBuilder", core.ChannelBuilder)  # renamed in Spark 4
    channel_builder = builder_class(url)
    # The client retries an unreachable server for ten minutes, so test the channel first.
    try:
        with channel_builder.toChannel() as channel:
            grpc.channel_ready_future(channel).result(CONNECT_TIMEOUT_SECONDS)
    except grpc.FutureTimeoutError as error:
        raise InputError(
            f"No Spark Connect server responded at {channel_builder.endpoint} within {CONNECT_TIMEOUT_SECONDS} "
            f"seconds. Check {option}."
        ) from error
    session = SparkSession.builder.remote(url).create()
    cleanup.callback(session.stop)
    return session
