"""Decides which events are positive feedback: the rating threshold and the negative actions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.config.model import ScoringOptions
from ssnm_sql.engines.data import Column
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.actions import MAX_ACTIONS, select_negative_actions
from ssnm_sql.ingest.events import Events
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

MinRating: TypeAlias = float | Literal["auto"] | None

RATING_WORDS = frozenset({"rating", "ratings", "star", "stars"})


@dataclass(frozen=True)
class RatingThreshold:
    """The effective --min-rating."""

    # None if the engine reads no rows, as under `render`. `query` then computes it.
    min_rating: float | None
    query: Query
    low_rating_count: int | None

    def mask_low_ratings(self, interactions: Rows) -> Query:
        """Return `interactions` with a NULL value for each rating below the threshold."""
        return Query(
            "masked_ratings", interactions=interactions, min_rating=self.min_rating, rating_threshold=self.query
        )


@dataclass(frozen=True)
class ActionCounts:
    """The row count of each action other than the target, by its most frequent spelling."""

    auxiliary: Mapping[str, int]
    negative: Mapping[str, int]


def is_rating_name(column_name: str) -> bool:
    """Return whether a word of `column_name` denotes a rating, as in Book-Rating or starCount."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column_name)
    return any(word.lower() in RATING_WORDS for word in words)


def has_ratings(events: Events) -> bool:
    """Return whether the merged values of `events` are ratings. A sum or a count of rows is not a rating."""
    column = events.columns.get("value")
    return column is not None and is_rating_name(column.name) and events.duplicates not in ("sum", "count")


def select_min_rating(options: IngestOptions, scoring: ScoringOptions | None) -> MinRating:
    """Return the --min-rating of `options` for `scoring`. `auto` applies only to learned scoring."""
    is_learned = scoring is not None and scoring.scoring == "learned"
    return None if options.min_rating == "auto" and not is_learned else options.min_rating


def inherit_min_rating(
    requested: MinRating, value_column: Column | None, run_min_rating: float | None, run_column_name: str | None
) -> float | None:
    """Return the threshold for a batch of `recommend`.

    If `requested` is `auto`, it is `run_min_rating`, provided that `value_column` is named like a rating or is the
    run's value column, `run_column_name`.
    """
    if value_column is None:
        return None
    if requested != "auto":
        return requested
    return run_min_rating if value_column.name == run_column_name or is_rating_name(value_column.name) else None


def validate_options(options: IngestOptions, events: Events) -> None:
    """Raise InputError if --min-rating or --negative-action of `options` has no column in `events`."""
    if isinstance(options.min_rating, float) and "value" not in events.columns:
        raise InputError(
            f"--min-rating {options.min_rating:g} requires ratings, and none are read from {events.label}. "
            "Set --value-col, without --binary."
        )
    if options.negative_action and "action" not in events.columns:
        raise InputError("--negative-action requires --action-col, the column that holds each row's action.")


def resolve_rating_threshold(
    workspace: Workspace, events: Events, interactions: Rows, requested: MinRating
) -> RatingThreshold | None:
    """Return the `requested` threshold for `interactions`, or None if every positive value is a preference."""
    if requested is None or (requested == "auto" and not has_ratings(events)):
        return None
    explicit = None if requested == "auto" else requested
    query = Query("rating_threshold", interactions=interactions, min_rating=explicit)
    counts = workspace.fetch_row(query)
    if counts and counts["min_rating"] is None:
        return None
    return RatingThreshold(counts.get("min_rating", explicit), query, counts.get("low_rating_count"))


def count_actions(
    workspace: Workspace, events: Events, target_action: str | None, negative_actions: Sequence[str]
) -> ActionCounts:
    """Count the rows of `events` by action.

    Raise InputError if `target_action` and `negative_actions` leave the role of an action undefined.
    """
    rows = workspace.fetch_rows(Query("action_counts", events=events.rows, limit=MAX_ACTIONS + 1))
    row_counts, column = {row["action"]: row["row_count"] for row in rows}, events.columns["action"].name
    if len(row_counts) > MAX_ACTIONS:
        raise InputError(f"Column '{column}' has more than {MAX_ACTIONS} actions. Check --action-col, or use --where.")
    if target_action is None:
        raise InputError(
            f"Set --target-action to the action to predict. Column '{column}' has: {', '.join(row_counts)}."
        )
    negative_names = {action.lower(): action for action in negative_actions}
    if target_action.lower() in negative_names:
        raise InputError(f"'{target_action}' is both --target-action and --negative-action. Remove one of them.")
    explicit_names = {target_action.lower(), *negative_names}
    auxiliary = {action: count for action, count in row_counts.items() if action.lower() not in explicit_names}
    if undeclared := select_negative_actions(auxiliary):
        raise InputError(
            f"Column '{column}' has actions that look negative and would count as interest: {', '.join(undeclared)}. "
            f"Pass {' '.join(f'--negative-action {action!r}' for action in undeclared)} to exclude those items, "
            "or filter the rows out with --where."
        )
    counts_by_name = {action.lower(): count for action, count in row_counts.items()}
    return ActionCounts(auxiliary, {action: counts_by_name.get(name, 0) for name, action in negative_names.items()})
