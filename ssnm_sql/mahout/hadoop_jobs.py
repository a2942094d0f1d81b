"""Runs Mahout's Hadoop jobs: reads their input format, fits the model, and writes their output format."""

from argparse import Namespace
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from ssnm_sql.config.commands import RunSettings
from ssnm_sql.config.loading import update_settings
from ssnm_sql.engines.data import Row
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.delimited import PADDING
from ssnm_sql.mahout.file_listing import list_all_files
from ssnm_sql.mahout.flags import JAVA_MAX_INT
from ssnm_sql.mahout.inputs import build_interactions, materialize_lines, open_text
from ssnm_sql.mahout.outputs import resolve_part_path, write_outputs
from ssnm_sql.mahout.settings import load_connection, load_run_settings
from ssnm_sql.measure.compiler import load_measure
from ssnm_sql.model.fit import fit_model
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.keys import assign_keys, resolve_keys
from ssnm_sql.model.neighbors import build_similar_items
from ssnm_sql.model.recommend import recommend_items
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.weights import Model
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import select_columns, union_all
from ssnm_sql.workspace import Workspace, open_workspace

PART_NAME = "part-r-00000"
EXPECTED_FORMAT = "Expected 64-bit integer ids and a number, separated by commas or tabs, with no header."


def run_hadoop_job(flags: Namespace) -> None:
    """Run the Hadoop job that `flags` describe, and print the paths of its part files."""
    settings = _load_job_settings(flags)
    directories = [directory for directory in (flags.output, flags.matrix_output) if directory]
    part_paths = [resolve_part_path(directory, PART_NAME, overwrite=flags.overwrite) for directory in directories]
    if any(path.is_relative_to(other_path.parent) for path, other_path in permutations(part_paths, 2)):
        raise InputError(
            "--output and --outputPathForSimilarityMatrix must be different directories, and must not be nested."
        )
    is_row_job = flags.job == "rowsimilarity"
    with open_workspace(settings.connection) as workspace:
        with workspace.track_step("read"):
            data, dimensions = _read_preferences(workspace, flags, is_transposed=is_row_job)
        if is_row_job:
            _validate_dimensions(flags, dimensions)
            settings = update_settings(settings, {"num_users": _get_column_count(flags, dimensions)})
        model = _fit_similarities(workspace, data, settings)
        similar_items = build_similar_items(model.neighbors, data, settings.similarity)
        pair_lines = Query("pair_lines", similar_items=similar_items, is_directed=is_row_job)
        if flags.job == "recommenditembased":
            with workspace.track_step("recommendations"):
                queries = [_build_recommendation_lines(workspace, model, data, settings, flags)]
            if flags.matrix_output:
                queries.append(pair_lines)
        else:
            queries = [pair_lines]
        write_outputs(workspace, part_paths, queries, overwrite=flags.overwrite)
    print(*(Path(directory, PART_NAME) for directory in directories), sep="\n")


def _load_job_settings(flags: Namespace) -> RunSettings:
    return load_run_settings(
        flags,
        load_connection(flags),
        flags.measure,
        # Mahout never writes a similarity of 0 or less.
        threshold=flags.threshold if (flags.threshold or 0) > 0 else None,
        keep_self=not flags.excludes_self,
        scoring="sum" if flags.is_binary else "weighted_mean",
        neighbors_of="history",
        max_history=JAVA_MAX_INT,
    )


def _read_lines(
    workspace: Workspace, location: str, *, id_count: int, has_values: bool = False, skip_invalid: bool = False
) -> Rows:
    lines = Query(
        "preference_lines",
        text=open_text(workspace, location, list_all_files),
        id_count=id_count,
        has_values=has_values,
        # A tab is a delimiter in this format.
        padding=PADDING.replace("\t", ""),
    )
    return materialize_lines(workspace, lines, location, EXPECTED_FORMAT, skip_invalid=skip_invalid).rows


def _read_preferences(workspace: Workspace, flags: Namespace, *, is_transposed: bool) -> tuple[Interactions, Row]:
    """Return the interactions in --input, and the row of preference_counts.sql for them."""
    lines = _read_lines(workspace, flags.input, id_count=2, has_values=not flags.is_binary)
    preferences = workspace.materialize(
        Query(
            "mahout_preferences",
            preference_lines=lines,
            is_transposed=is_transposed,
            min_preference_count=flags.min_preference_count,
        )
    )
    dimensions = workspace.fetch_row(Query("preference_counts", preferences=preferences, preference_lines=lines))
    row_count = dimensions["preference_count"]
    workspace.engine.set_expected_rows(row_count)
    keys = assign_keys(workspace, preferences)
    data = build_interactions(workspace, preferences, keys, label=flags.input, row_count=row_count, id_type="bigint")
    return data, dimensions


def _validate_dimensions(flags: Namespace, dimensions: Row) -> None:
    if flags.max_row_length and (dimensions["max_row_length"] or 0) > flags.max_row_length:
        raise InputError(
            f"--maxObservationsPerRow is {flags.max_row_length}, but a row has {dimensions['max_row_length']:,} "
            "entries, and ssnm-sql does not sample rows. Omit the flag."
        )
    if flags.column_count and flags.column_count < dimensions["user_count"]:
        raise InputError(
            f"--numberOfColumns is {flags.column_count}, but {dimensions['user_count']:,} columns contain data. "
            "Increase or omit the flag."
        )


def _get_column_count(flags: Namespace, dimensions: Row) -> int:
    return int(flags.column_count or max(dimensions["user_count"], (dimensions["max_column_index"] or 0) + 1))


def _fit_similarities(workspace: Workspace, data: Interactions, settings: RunSettings) -> Model:
    if not load_measure(settings.similarity.measure_options).uses_values:
        # Under a binary measure, Mahout also counts a negative value as an occurrence.
        data = replace(data, rows=select_columns(data.rows, "user_key", "item_key", "1e0 as value", "time"))
    return fit_model(workspace, data, settings.similarity).model


def _build_recommendation_lines(
    workspace: Workspace, model: Model, data: Interactions, settings: RunSettings, flags: Namespace
) -> Query:
    def read_auxiliary_input(location: str | None, *roles: str, skip_invalid: bool = True) -> Rows | None:
        if not location:
            return None
        lines = _read_lines(workspace, location, id_count=len(roles), skip_invalid=skip_invalid)
        ids = Query("auxiliary_line_ids", preference_lines=lines, roles=roles)
        return resolve_keys(workspace, ids, data.keys, *roles)

    target_users = read_auxiliary_input(flags.users_file, "user")
    eligible_items = read_auxiliary_input(flags.items_file, "item")
    filtered_pairs = read_auxiliary_input(flags.filter_file, "user", "item", skip_invalid=False)
    allowed_pairs = read_auxiliary_input(flags.user_item_file, "user", "item")
    # Exclude every rated item, including those outside the --maxPrefsPerUser strongest.
    excluded_pairs = union_all(data.rows, filtered_pairs, "user_key", "item_key") if filtered_pairs else data.rows
    # Allowed pairs are selected from complete rankings, so that the filter does not shorten the lists.
    top_n = data.estimate_key_count("item") if allowed_pairs else flags.top_n
    rule_options = replace(settings.rules, top_n=top_n, allow_seen=True)
    rules = Rules(rule_options, allowed_pairs or target_users, allowed_pairs or eligible_items, excluded_pairs)
    profile_rows = workspace.materialize(
        Query("strongest_preferences", interactions=data.rows, max_preference_count=flags.max_preference_count)
    )
    lists = recommend_items(
        workspace, model, replace(data, rows=profile_rows), rules, settings.scores, settings.similarity.execution
    )
    return Query(
        "recommendation_lines",
        lists=lists.rows,
        allowed_pairs=allowed_pairs,
        top_n=flags.top_n,
        users=data.users,
        items=data.items,
    )
