"""The options that select the engine, the destination of the results and the audit limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt

from ssnm_sql.config.options import PositiveCount, Share, Trait, declare_option
from ssnm_sql.config.parsers import parse_engine_settings, parse_local_directory

SPARK_ADDRESS = Trait.SPARK_ONLY | Trait.UNRECORDED


@dataclass(frozen=True, kw_only=True)
class ConnectionOptions:
    """The engine and the location of the tables."""

    HELP_GROUP = "Engine"

    engine: Literal["duckdb", "spark"] = declare_option("duckdb", "SQL engine that runs the command.", Trait.COMMON)
    schema: str = declare_option(
        "ssnm", "Schema of the published results and, on Spark, of the work tables.", Trait.COMMON
    )
    warehouse: Path = declare_option(
        Path("warehouse"),
        "Directory of the DuckDB database file and of Spark's embedded metastore.",
        Trait.UNRECORDED,
        parse=parse_local_directory,
    )
    master: str | None = declare_option(None, "URL of the Spark master.", SPARK_ADDRESS)
    remote: str | None = declare_option(None, "URL of a Spark Connect server.", SPARK_ADDRESS)
    metastore: str | None = declare_option(None, "URL of the Hive metastore, as thrift://host:port.", SPARK_ADDRESS)
    conf: Mapping[str, str] = declare_option(
        {},
        "Spark or DuckDB setting, as KEY=VALUE. Repeatable.",
        Trait.UNRECORDED,
        parse=parse_engine_settings,
        flag_type=list[str],
    )
    table_format: str = declare_option("parquet", "Storage format of the Spark tables, such as parquet, orc or delta.")
    spark_log: Path | None = declare_option(None, "Write Spark's own log to this file.", Trait.UNRECORDED)
    session: Any = declare_option(
        None,
        "An open SparkSession or DuckDB connection to use. It determines the engine.",
        Trait.API_ONLY | Trait.UNRECORDED,
    )


@dataclass(frozen=True, kw_only=True)
class PublishOptions:
    """Where results are written, and how long they are retained."""

    HELP_GROUP = "Publishing"

    output: Path | None = declare_option(
        None,
        "Write the results as files to this directory instead of publishing tables.",
        Trait.COMMON,
        parse=parse_local_directory,
    )
    format: Literal["parquet", "csv"] = declare_option("parquet", "Format of the files in --output.")
    keep_runs: PositiveCount = declare_option(5, "Maximum number of runs kept for rollback.")
    keep_days: Annotated[float, Ge(0)] = declare_option(
        30.0, "Delete stored runs that are older than this number of days."
    )
    dead_after_hours: Annotated[float, Gt(0)] = declare_option(
        48.0, "Age in hours at which an unfinished run is considered stale."
    )


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    """The limits of the comparison with the published run."""

    HELP_GROUP = "Audits"

    max_drop: Share = declare_option(
        0.5, "Maximum fractional decrease of the lists, or of --users, --items or --exclude, from the published run."
    )
    accept_drop: bool = declare_option(
        False, "Publish even if the comparison with the published run fails.", Trait.COMMON
    )
