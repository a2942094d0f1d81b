"""Detects how pyspark is installed and how this process is connected to Spark."""

import os
from importlib.util import find_spec
from typing import Any


def is_client_only() -> bool:
    """Return whether pyspark is the pyspark-client distribution, which has neither py4j nor a JVM."""
    return find_spec("py4j") is None


def is_submitted() -> bool:
    """Return whether spark-submit started this process, in which case the JVM is already running."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_connect_session(session: Any) -> bool:
    """Return whether `session` is a Spark Connect client."""
    return ".connect." in type(session).__module__
