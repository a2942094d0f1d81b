"""Runs Mahout's Spark drivers: reads their input formats, fits the similarities, and writes their output format."""

import logging
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ssnm_sql.config.loading import update_settings
from ssnm_sql.config.model import SimilarityOptions
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.errors import EngineError, InputError
from ssnm_sql.mahout.file_listing import list_matching_files
from ssnm_sql.mahout.inputs import ParsedLines, build_interactions, materialize_lines, open_text
from ssnm_sql.mahout.outputs import resolve_part_path, write_outputs
from ssnm_sql.mahout.settings import load_connection, load_run_settings
from ssnm_sql.mahout.spark_flags import ITEM_JOB
from ssnm_sql.model.fit import fit_model
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.keys import Keys, assign_keys
from ssnm_sql.model.neighbors import build_similar_items, fit_neighbors
from ssnm_sql.model.observations import select_cut_observations
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import union_all
from ssnm_sql.workspace import Workspace, open_workspace

log = logging.getLogger("ssnm_sql")

PART_NAME = "part-00000"
EXPECTED_ELEMENT_FORMAT = (
    "Expected UTF-8 lines with fields separated by --inDelim, and ids at --rowIDColumn and --itemIDColumn."
)
EXPECTED_ROW_FORMAT = (
    "Expected UTF-8 lines of the form row<TAB>column:number column:number. See the delimiter flags and --omitStrength."
)


@dataclass(frozen=True)
class MatrixSource:
    """The input of one matrix: the lines at `location` that have this `action`, or all lines if it is None."""

    location: str
    action: str | None = None


def run_spark_driver(flags: Namespace) -> None:
    """Run the Spark driver that `flags` describe, and print the paths of its part files."""
    is_item_job = flags.job == ITEM_JOB
    if is_item_job:
        sources = _list_action_sources(flags)
        part_paths = _resolve_item_part_paths(flags, len(sources))
    else:
        sources = [MatrixSource(flags.input)]
        part_paths = [resolve_part_path(flags.output, PART_NAME)]
    read_source = _read_elements if is_item_job else _read_rows
    settings = load_run_settings(flags, resolve_connection(flags), "mahout/log_likelihood", param={"squash": 0})
    with open_workspace(settings.connection) as workspace:
        with workspace.track_step("read"):
            inputs = [read_source(workspace, source, flags) for source in sources]
            keys = _assign_shared_keys(workspace, inputs)
            matrices = [
                _build_matrix(workspace, source, lines, keys) for source, lines in zip(sources, inputs, strict=True)
            ]
            user_count = _inspect_ids(workspace, keys, flags)
        options = update_settings(settings, {"num_users": user_count}).similarity
        output_matrices = [
            Query(
                "similarity_matrix_entries",
                similar_items=build_similar_items(neighbors, matrices[0], options),
                entries=inputs[0].rows,
            )
            for neighbors in _fit_neighbor_lists(workspace, matrices, options)
        ]
        if is_item_job and flags.writes_inputs:
            output_matrices += [Query("input_matrix_entries", entries=lines.rows) for lines in inputs]
        write_outputs(workspace, part_paths, [_format_matrix(entries, flags) for entries in output_matrices])
    print(*part_paths, sep="\n")


def resolve_connection(flags: Namespace) -> ConnectionOptions:
    """Return the connection options for `flags`. --master selects Spark unless --engine is explicit."""
    engine_name = flags.engine or ("spark" if flags.master else load_connection(flags).engine)
    if engine_name == "spark":
        master = "yarn" if flags.master == "yarn-client" else flags.master
        return load_connection(flags, engine=engine_name, master=master, conf=[*flags.spark_properties, *flags.conf])
    if flags.master or flags.spark_properties:
        log.warning("The engine is DuckDB, so --master, --sparkExecutorMem and -D are ignored. See --engine.")
    return load_connection(flags, master=None)


def _list_action_sources(flags: Namespace) -> list[MatrixSource]:
    sources = [MatrixSource(flags.input, flags.primary_action)]
    if flags.secondary_input or flags.secondary_action is not None:
        sources.append(MatrixSource(flags.secondary_input or flags.input, flags.secondary_action))
    return sources


def _resolve_item_part_paths(flags: Namespace, action_count: int) -> list[Path]:
    directories = ["similarity-matrix", "cross-similarity-matrix"][:action_count]
    if flags.writes_inputs:
        directories += [f"../input-datasets/{name}-interactions" for name in ("primary", "secondary")[:action_count]]
    return [resolve_part_path(f"{flags.output.rstrip('/')}/{directory}", PART_NAME) for directory in directories]


def _open_source(workspace: Workspace, source: MatrixSource, flags: Namespace) -> Query:
    list_files = partial(list_matching_files, flags.file_pattern, recursive=flags.recursive)
    return open_text(workspace, source.location, list_files)


def _validate_delimiters(workspace: Workspace, delimiters: Mapping[str, str]) -> None:
    """Test the `delimiters`, by flag, on the engine of `workspace`, because regex syntax depends on the engine."""
    for flag, delimiter in delimiters.items():
        advice = f"{flag} is a regular expression, so escape characters such as | and * with a backslash."
        try:
            result = workspace.fetch_row(Query("delimiter_check", delimiter=delimiter))
        except EngineError as error:
            raise InputError(f"The delimiter {delimiter!r} is invalid: {error.reason} {advice}") from error
        if result["matches_empty_string"]:
            raise InputError(f"The delimiter {delimiter!r} would split a line at every character. {advice}")


def _read_elements(workspace: Workspace, source: MatrixSource, flags: Namespace) -> ParsedLines:
    """Read the input format of spark-itemsimilarity, which has one matrix entry per line."""
    text = _open_source(workspace, source, flags)
    _validate_delimiters(workspace, {"--inDelim": flags.field_delimiter})
    query = Query(
        "element_lines",
        text=text,
        field_delimiter=flags.field_delimiter,
        user_index=flags.user_index,
        item_index=flags.item_index,
        action_index=flags.action_index,
        action=source.action,
    )
    return materialize_lines(workspace, query, source.location, EXPECTED_ELEMENT_FORMAT)


def _read_rows(workspace: Workspace, source: MatrixSource, flags: Namespace) -> ParsedLines:
    """Read the input format of spark-rowsimilarity, which has one matrix row per line."""
    text = _open_source(workspace, source, flags)
    delimiters = {"--rowKeyDelim": flags.row_delimiter, "--elementDelim": flags.entry_delimiter}
    if not flags.omits_strength:
        delimiters["--columnIdStrengthDelim"] = flags.strength_delimiter
    _validate_delimiters(workspace, delimiters)
    query = Query(
        "row_lines",
        text=text,
        row_delimiter=flags.row_delimiter,
        entry_delimiter=flags.entry_delimiter,
        strength_delimiter=flags.strength_delimiter,
        omits_strength=flags.omits_strength,
    )
    lines = materialize_lines(workspace, query, source.location, EXPECTED_ROW_FORMAT)
    return ParsedLines(Query("row_entries", row_lines=lines.rows), lines.line_count)


def _assign_shared_keys(workspace: Workspace, inputs: Sequence[ParsedLines]) -> Keys:
    ids = inputs[0].rows
    for lines in inputs[1:]:
        ids = union_all(ids, lines.rows, "user_id", "item_id")
    workspace.engine.set_expected_rows(sum(lines.line_count for lines in inputs))
    return assign_keys(workspace, ids)


def _build_matrix(workspace: Workspace, source: MatrixSource, lines: ParsedLines, keys: Keys) -> Interactions:
    matrix = build_interactions(
        workspace, lines.rows, keys, label=source.location, row_count=lines.line_count, id_type="string"
    )
    if not matrix.statistics.interactions:
        missing = "entries" if source.action is None else f"line with exactly {source.action!r} in --filterColumn"
        raise InputError(f"{source.location} has no {missing}. Check the files and the format flags.")
    return matrix


def _inspect_ids(workspace: Workspace, keys: Keys, flags: Namespace) -> int:
    """Return the number of users in `keys`, and warn if an item id contains an output delimiter."""
    summary = workspace.fetch_row(
        Query(
            "matrix_id_summary",
            users=keys["user"],
            items=keys["item"],
            row_delimiter=flags.row_delimiter,
            entry_delimiter=flags.entry_delimiter,
        )
    )
    if summary["ambiguous_id"] is not None:
        log.warning(
            "Ids such as %r contain an output delimiter. Choose another --elementDelim or --rowKeyDelim.",
            summary["ambiguous_id"][:80],
        )
    return int(summary["user_count"])


def _fit_neighbor_lists(
    workspace: Workspace, matrices: Sequence[Interactions], options: SimilarityOptions
) -> list[Rows]:
    """Return the neighbors from A'A, where A is the first of `matrices`, and from A'B if there is a second, B."""
    primary_fit = fit_model(workspace, matrices[0], options)
    neighbor_lists = [primary_fit.model.neighbors]
    primary_side = primary_fit.joins.similar.join.sides["i"]
    for matrix in matrices[1:]:
        with workspace.track_step("cross-similarities"):
            secondary_side = select_cut_observations(workspace, matrix, primary_side.measure, options)
            neighbor_lists.append(fit_neighbors(workspace, primary_side, secondary_side, options).select_lists(options))
    return neighbor_lists


def _format_matrix(entries: Rows, flags: Namespace) -> Query:
    return Query(
        "matrix_lines",
        matrix_entries=entries,
        row_delimiter=flags.row_delimiter,
        entry_delimiter=flags.entry_delimiter,
        strength_delimiter=flags.strength_delimiter,
        omits_strength=flags.omits_strength,
    )
