"""Removes the partitions that --where excludes from a file listing, before their files are sampled and copied."""

from dataclasses import replace
from urllib.parse import unquote

from ssnm_sql.ingest import where
from ssnm_sql.ingest.delimited import TextOptions
from ssnm_sql.ingest.locating import PARTITION_DIRECTORY, FileListing
from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

NULL_PARTITION_VALUES = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")


def prune_partitions(workspace: Workspace, files: FileListing, condition: str, options: TextOptions) -> FileListing:
    """Return `files` without the partitions that fail `condition`, which `workspace` evaluates under `options`."""
    partition_condition = where.extract_conjuncts(condition, files.partitions)
    if partition_condition is None:
        return files
    partitions_by_path = {path: _parse_partition_values(path.removeprefix(files.root)) for path in files.paths}
    partitions = list(dict.fromkeys(partitions_by_path.values()))
    fields = {name: dialect.build_column(name) for name in files.partitions}
    query = Query(
        "excluded_partitions",
        partition_columns=list(fields.values()),
        partitions=partitions,
        condition=where.bind_condition(partition_condition, fields, options, workspace.on_spark),
    )
    excluded_partitions = {partitions[row["partition_index"]] for row in workspace.fetch_rows(query)}
    paths = [path for path in files.paths if partitions_by_path[path] not in excluded_partitions]
    # If no partition remains, one file still provides the columns, and the full condition rejects its rows.
    return replace(files, paths=paths or files.paths[:1])


def _parse_partition_values(relative_path: str) -> tuple[str | None, ...]:
    return tuple(
        None if value in NULL_PARTITION_VALUES else unquote(value)
        for _, value in PARTITION_DIRECTORY.findall(relative_path)
    )
