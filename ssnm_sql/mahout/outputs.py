"""Writes results in Hadoop's layout: a directory with one part file and a _SUCCESS marker."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ssnm_sql.errors import InputError
from ssnm_sql.mahout.file_listing import resolve_local_path
from ssnm_sql.store.staging import install_entries, open_staging_directory
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

SUCCESS_MARKER = "_SUCCESS"


def resolve_part_path(location: str, part_name: str, *, overwrite: bool = False) -> Path:
    """Return the path of the file `part_name` in the output directory `location`, which must be local.

    The directory must not exist. With `overwrite` it may, if it contains only a previous output.
    """
    if "://" in location.removeprefix("file://"):
        raise InputError(f"Cannot write to {location}. Use a local or mounted directory, and copy it afterward.")
    directory = resolve_local_path(location)
    if directory.exists():
        if not overwrite:
            raise InputError(f"The output directory {location} already exists. Remove it, or choose another path.")
        if not directory.is_dir() or any(path.name not in (part_name, SUCCESS_MARKER) for path in directory.iterdir()):
            raise InputError(
                f"--overwrite will not delete {location}, because it contains more than a previous output. "
                "Choose another --output."
            )
    return directory / part_name


def write_outputs(
    workspace: Workspace, part_paths: Sequence[Path], queries: Sequence[Query], *, overwrite: bool = False
) -> None:
    """Execute each of `queries` in `workspace`, and write its lines to the corresponding one of `part_paths`.

    No output directory appears until all of them are complete. With `overwrite`, existing ones are replaced.
    """
    staging_directories = {}
    with workspace.track_step("write"), ExitStack() as cleanup:
        try:
            for part_path, query in zip(part_paths, queries, strict=True):
                directory = part_path.parent
                staging_directories[directory] = cleanup.enter_context(open_staging_directory(directory.parent))
                staged_output = staging_directories[directory] / directory.name
                staged_output.mkdir()
                workspace.engine.write_files(workspace.render_query(query), staged_output / part_path.name, "lines")
                (staged_output / SUCCESS_MARKER).touch()
            # Install the primary output last, so that its presence implies that of the others.
            for directory, staging_directory in reversed(staging_directories.items()):
                install_entries(staging_directory, [directory.name], [directory.name] if overwrite else [])
        except OSError as error:
            raise InputError(f"Cannot write to {directory}: {error.strerror}.") from error
