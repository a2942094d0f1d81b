"""Splits the input into a training set and a test set. The training set is prepared exactly as `run` prepares input."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from ssnm_sql.config.commands import TrialSettings
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.auxiliary import align_ids
from ssnm_sql.ingest.events import Events, read_events
from ssnm_sql.model import feedback, ratings
from ssnm_sql.model.feedback import MinRating
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.keys import Keys, assign_keys, extend_keys
from ssnm_sql.model.merging import build_interactions_query, merge_input
from ssnm_sql.model.rules import Rules, load_rules
from ssnm_sql.run_statistics import Statistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

OPTIONAL_TEST_ROLES = ("value", "time", "action")


@dataclass(frozen=True, kw_only=True)
class SplitStatistics(Statistics):
    """The size of the test set."""

    test_pairs: int
    test_users: int
    # The test users who have no training event.
    new_test_users: int


@dataclass(frozen=True)
class Split:
    """A training set and its test set."""

    # "random", "time", "last" or "test".
    name: str
    description: str
    training_events: Events
    training: Interactions
    # The target users of these rules are the test users.
    rules: Rules
    test_pairs: Rows
    test_users: Rows
    statistics: SplitStatistics
    # The --min-rating under which `training` was merged.
    min_rating: MinRating


def split_input(workspace: Workspace, settings: TrialSettings, test_source: Any = None) -> Split:
    """Split the input of `settings`, or use all of it for training if there is a `test_source`.

    A duration in --since is measured from the end of training, so `apply_since_window` applies it afterward.
    """
    holdout, target_action = settings.holdout, settings.ingest.target_action
    with workspace.open_scope() as scratch:
        with workspace.track_step("read"):
            events = _read_input(scratch, settings)
        with workspace.track_step("split"):
            name = "test" if test_source is not None else _resolve_split_name(events, settings)
            _validate_split_options(name, settings)
            if name != "test":
                events, held_out = _split_events(scratch, events, name, settings)
            events = replace(events, rows=workspace.materialize(events.rows))
            keys = assign_keys(workspace, events.rows)
            has_test_values = True
            if name == "test":
                held_out, has_test_values = _read_test_events(scratch, settings, test_source, events, keys)
            test_events = held_out
            if not is_repurchase_task(settings):
                test_events = Query(
                    "unseen_test_events", test_events=held_out, training_events=events.rows, target_action=target_action
                )
            keys = extend_keys(workspace, keys, test_events, "user", "item")
            training = _merge_training_events(workspace, events, keys, settings)
        training, rules = load_rules(workspace, training, replace(settings.rules, top_n=holdout.at), settings.ingest)
        with workspace.track_step("split"):
            # `auto` depends on --scoring, so it does not filter the test set: all scorings get the same test pairs.
            is_filtered = holdout.task == "ranking" and settings.ingest.min_rating != "auto" and has_test_values
            test_pairs = workspace.materialize(
                Query(
                    "test_pairs",
                    interactions=build_interactions_query(replace(events, rows=test_events), training.keys),
                    target_users=rules.target_users,
                    task=holdout.task,
                    min_rating=settings.ingest.min_rating if is_filtered else None,
                )
            )
            test_users = workspace.materialize(
                Query("test_users", test_pairs=test_pairs, training_events=events.rows, users=training.users)
            )
            totals = workspace.fetch_row(Query("test_totals", test_users=test_users, test_events=held_out))
    statistics = SplitStatistics.from_counts(totals)
    if not statistics.test_pairs or not training.statistics.interactions:
        empty_set = "training" if statistics.test_pairs else "test"
        remedy = "Check that the ids of --users occur in the input" if rules.target_users else "Use more data"
        raise InputError(f"The {empty_set} set of the '{name}' split is empty. {remedy}, or try another --split.")
    if holdout.task == "rating":
        ratings.require_ratings(training, "--task rating")
    return Split(
        name=name,
        description=_describe_split(name, settings, totals["start_time"], has_dates=events.has_dates),
        training_events=events,
        training=training,
        rules=replace(rules, target_users=test_users),
        test_pairs=test_pairs,
        test_users=test_users,
        statistics=statistics,
        min_rating=select_min_rating(events, settings),
    )


def apply_since_window(workspace: Workspace, split: Split, settings: TrialSettings) -> Split:
    """Return `split` with its training set under the --since duration and the --min-rating of `settings`.

    The test set does not change.
    """
    since, events = settings.ingest.since, split.training_events
    min_rating = select_min_rating(events, settings)
    if isinstance(since, timedelta):
        rows = Query(
            "recent_training_events", events=events.rows, window_seconds=since.total_seconds(), until=events.until
        )
        events = replace(events, rows=rows)
    elif min_rating == split.min_rating:
        return split
    with workspace.track_step("split"):
        training = _merge_training_events(workspace, events, split.training.keys, settings)
    return replace(split, training=training, min_rating=min_rating)


def select_min_rating(events: Events, settings: TrialSettings) -> MinRating:
    """Return the --min-rating that applies to training on `events` under `settings`."""
    scoring = settings.scores if settings.holdout.task == "ranking" and feedback.has_ratings(events) else None
    return feedback.select_min_rating(settings.ingest, scoring)


def is_repurchase_task(settings: TrialSettings) -> bool:
    """Return whether a training pair may also be a test pair under `settings`. Otherwise it would be leakage."""
    return settings.holdout.task == "ranking" and settings.rules.allows_seen_items


def _read_input(workspace: Workspace, settings: TrialSettings) -> Events:
    ingest = settings.ingest
    if isinstance(ingest.since, timedelta):
        return read_events(workspace, replace(ingest, since=None), ingest.input, "--since")
    return read_events(workspace, ingest, ingest.input, settings.find_option_needing_times())


def _resolve_split_name(events: Events, settings: TrialSettings) -> str:
    requested, statistics = settings.holdout.split, events.statistics
    if requested in ("time", "last") and statistics.newest_time is None:
        raise InputError(f"--split {requested} requires a time column, and {events.label} has none. Set --time-col.")
    if requested:
        return requested
    if statistics.oldest_time == statistics.newest_time:
        return "random"
    return "time" if events.has_dates else "last"


def _validate_split_options(split_name: str, settings: TrialSettings) -> None:
    if "test_share" in settings.explicit_options and split_name in ("last", "test"):
        raise InputError(
            "--test-share applies only to --split random and --split time. Set one of them, or remove --test-share."
        )
    if split_name == "random" and settings.rules.only_seen:
        raise InputError(
            "A random split holds out whole pairs, so --only-seen cannot produce a hit. "
            "Use --split time, --split last or --test."
        )


def _split_events(
    workspace: Workspace, events: Events, split_name: str, settings: TrialSettings
) -> tuple[Events, Query]:
    """Return the training events and the test events."""
    labeled_events = workspace.materialize(
        Query(
            "holdout_labels",
            events=events.rows,
            id_columns=events.columns,
            target_action=settings.ingest.target_action,
            split_name=split_name,
            test_share=settings.holdout.test_share,
            seed=settings.similarity.seed,
        )
    )
    training_events = replace(
        events,
        rows=Query("holdout_events", holdout_labels=labeled_events, is_test=False),
        # Training ends where a time split starts, not at --until.
        until=None if split_name == "time" else events.until,
    )
    return training_events, Query("holdout_events", holdout_labels=labeled_events, is_test=True)


def _read_test_events(
    workspace: Workspace, settings: TrialSettings, source: Any, training_events: Events, keys: Keys
) -> tuple[Query, bool]:
    """Return the events of `source`, and whether they have a value column.

    --where and the time window apply to training only, and `source` requires only a user and an item column.
    """
    optional_columns = {
        role: column.name for role, column in training_events.columns.items() if role in OPTIONAL_TEST_ROLES
    }
    cleared_options: dict[str, Any] = dict.fromkeys(
        ["where", "since", "until", "basket_col", *(f"{role}_col" for role in optional_columns)]
    )
    test = read_events(workspace, replace(settings.ingest, **cleared_options), source, preferred=optional_columns)
    has_values = "value" in test.columns
    if settings.holdout.task == "rating" and not has_values:
        raise InputError(f"--task rating requires a rating column, and {test.label} has none. Set --value-col.")
    id_columns = {role: training_events.columns[role] for role in keys}
    aligned_events = align_ids(workspace, test.rows, test.label, test.columns, id_columns, keys, OPTIONAL_TEST_ROLES)
    return Query("external_test_events", events=aligned_events, target_action=settings.ingest.target_action), has_values


def _merge_training_events(workspace: Workspace, events: Events, keys: Keys, settings: TrialSettings) -> Interactions:
    min_rating = select_min_rating(events, settings)
    return merge_input(
        workspace, events, keys, settings.ingest, min_rating, with_repurchases=is_repurchase_task(settings)
    )


def _describe_split(split_name: str, settings: TrialSettings, start_time: float, *, has_dates: bool) -> str:
    percentage = f"{100 * settings.holdout.test_share:g}%"
    match split_name:
        case "random":
            return f"random: {percentage} of the (user, item) pairs, with seed {settings.similarity.seed}"
        case "time" if has_dates:
            start = datetime.fromtimestamp(start_time, UTC)
            return f"time: the newest {percentage} of the events, from {start:%Y-%m-%d %H:%M} UTC"
        case "time":
            return f"time: the newest {percentage} of the events, from sequence number {start_time:.15g}"
        case "last":
            return "last: the events at each user's latest time"
    return "test: the rows of --test"
