"""Translates the exceptions of pyspark and py4j into the errors that users see."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ssnm_sql.engines.spark import runtime
from ssnm_sql.errors import EngineError, InputError, UnreadableDataError

UNREADABLE_DATA_PATTERN = re.compile(
    "FAILED_READ_FILE|gzip stream|MALFORMED_RECORD|CANNOT_READ_FILE_FOOTER|UNABLE_TO_INFER_SCHEMA|PATH_NOT_FOUND|"
    "CAST_INVALID_INPUT|CANNOT_MERGE_SCHEMAS|INCONSISTENT_BEHAVIOR_CROSS_VERSION|No FileSystem for scheme"
)
PYTHON_EXCEPTION_PATTERN = re.compile(r"(?!org\.|java\.)[\w.]*(Error|Exception)\b")
MAX_REASON_LENGTH = 600


def get_spark_error_types() -> tuple[type[Exception], ...]:
    """Return the exception classes that a call to Spark can raise."""
    from pyspark.errors import PySparkException

    if runtime.is_client_only():
        return (PySparkException, ConnectionError)
    from py4j.protocol import Py4JError

    return (PySparkException, Py4JError, ConnectionError)


@contextmanager
def translate_errors(statement: str) -> Iterator[None]:
    """Convert Spark's exceptions to an EngineError for `statement`, or to an InputError if the metastore fails."""
    try:
        yield
    except get_spark_error_types() as error:
        message = str(error)
        if "XSDB6" in message or "Another instance of Derby" in _get_stack_trace(error):
            raise InputError(
                "The embedded metastore is in use by another process. Wait for it, or choose another --warehouse."
            ) from error
        if "Unable to instantiate org.apache.hadoop.hive.ql.metadata" in message:
            raise InputError("Cannot reach the Hive metastore. Check --metastore or hive-site.xml.") from error
        error_class = UnreadableDataError if UNREADABLE_DATA_PATTERN.search(message) else EngineError
        raise error_class(extract_reason(error), statement) from error


def extract_reason(error: Exception) -> str:
    """Return the line of `error` that states the cause. For a Python worker's traceback, that is its last exception."""
    lines = [line.strip(" :") for line in str(error).splitlines() if not line.startswith(("An error occ", "\t"))]
    if any(line.endswith("Traceback (most recent call last)") for line in lines):
        lines = [line for line in reversed(lines) if PYTHON_EXCEPTION_PATTERN.match(line)] + lines
    return next((line[:MAX_REASON_LENGTH] for line in lines if line), type(error).__name__)


def _get_stack_trace(error: Exception) -> str:
    # pyspark 4 has the method, and pyspark 3.5 the attribute.
    get_stack_trace = getattr(error, "getStackTrace", None)
    return str(get_stack_trace() if get_stack_trace else getattr(error, "stackTrace", ""))
