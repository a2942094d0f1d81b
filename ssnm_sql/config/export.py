"""The settings of `export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.config.options import CommandSettings, Trait, declare_option


@dataclass(frozen=True, kw_only=True)
class ExportSettings(CommandSettings):
    """The settings of `export`."""

    HELP_GROUP = "Export"

    connection: ConnectionOptions
    to: str | None = declare_option(
        None,
        "Target: a directory, a postgresql:// or redis:// URL or, on Spark, any URI that Spark can write to.",
        Trait.POSITIONAL | Trait.COMMON | Trait.UNRECORDED,
    )
    table: str | None = declare_option(
        None,
        "Write plain tables with this prefix, such as PREFIX_recommendations. The prefix may start with a schema.",
        Trait.COMMON,
    )
    format: Literal["jsonl", "csv", "parquet"] = declare_option("jsonl", "Format of the exported files.", Trait.COMMON)
    namespace: str | None = declare_option(
        None, "PostgreSQL schema, or prefix of the Redis keys. By default, the value of --schema."
    )
    run: str | None = declare_option(None, "Id of the run to read. By default, the published run.")
    output: Path | None = declare_option(
        None, "Read the result from this --output directory of a run instead of from tables."
    )
    accept_drop: bool = declare_option(
        False, "Export even if that removes a result from the target or changes the type of a PostgreSQL column."
    )
