"""Exports to a URI. Each run gets its own directory, because an object store cannot replace one atomically."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from ssnm_sql.engines.base import Engine
from ssnm_sql.exporters.dropped_results import check_dropped_results
from ssnm_sql.exporters.file_formats import ENGINE_FORMATS, render_file_query
from ssnm_sql.exporters.results import EXPORTED_SCHEMAS, ExportedResult

# Matches <run id>/<result name>.<format>.
RESULT_DIRECTORY_GLOB = f"[0-9]*_*/{{{','.join(EXPORTED_SCHEMAS)}}}.{{{','.join(ENGINE_FORMATS)}}}"


def export_to_uri(
    results: Sequence[ExportedResult], uri: str, file_format: str, *, accept_drop: bool
) -> dict[str, str]:
    """Write `results` below `uri` in `file_format`, and return the URI of each result by name.

    `accept_drop` allows a result to be empty or missing although the previous export has rows for it.
    """
    workspace, run_id = results[0].workspace, results[0].run_id
    previous_paths = _list_superseded_results(workspace.engine, uri, run_id)

    def has_previous_rows(result_name: str) -> bool:
        path = previous_paths.get(result_name)
        return path is not None and workspace.engine.sources.has_rows(uri, str(path), ENGINE_FORMATS[path.suffix[1:]])

    check_dropped_results(has_previous_rows, results, accept_drop=accept_drop)
    locations = {result.name: f"{uri.rstrip('/')}/{run_id}/{result.name}.{file_format}" for result in results}
    for result in results:
        with workspace.track_step(result.name):
            query = render_file_query(result, file_format)
            workspace.engine.write_uri(query, locations[result.name], ENGINE_FORMATS[file_format])
    return locations


def _list_superseded_results(engine: Engine, uri: str, run_id: str) -> dict[str, PurePosixPath]:
    """Return the relative path of each result of the newest run at `uri`, if that run is older than `run_id`."""
    directories = {PurePosixPath(file).parent for file in engine.sources.find_files(uri, RESULT_DIRECTORY_GLOB)}
    newest_run_id = max((directory.parent.name for directory in directories), default="")
    if newest_run_id >= run_id:
        return {}
    return {
        directory.stem: PurePosixPath(newest_run_id, directory.name)
        for directory in directories
        if directory.parent.name == newest_run_id
    }
