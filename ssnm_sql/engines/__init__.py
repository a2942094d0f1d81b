"""The DuckDB and Spark engines. They execute statements and access files, and know nothing of the model."""

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import Engine


def get_engine_class(connection: ConnectionOptions) -> type[Engine]:
    """Return the class of the engine that `connection` selects. Its capabilities can be read without connecting."""
    if connection.engine == "spark":
        from ssnm_sql.engines.spark.engine import SparkEngine

        return SparkEngine
    from ssnm_sql.engines.duckdb.engine import DuckDBEngine

    return DuckDBEngine


def open_engine(connection: ConnectionOptions, work_prefix: str) -> Engine:
    """Return an engine for `connection` that connects on first use and names its work objects with `work_prefix`."""
    return get_engine_class(connection)(connection, work_prefix)
