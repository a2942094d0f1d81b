"""The settings of each command: its option groups and its own options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssnm_sql.config.evaluation import HoldoutOptions, SearchOptions
from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.config.model import PlanOptions, PredictionOptions, RuleOptions, ScoringOptions, SimilarityOptions
from ssnm_sql.config.operations import AuditOptions, ConnectionOptions, PublishOptions
from ssnm_sql.config.options import CommandSettings, PositiveCount, Source, Trait, declare_option
from ssnm_sql.config.parsers import parse_assignments, parse_list

RATING_DEFAULTS: Mapping[str, Any] = {"measure": "pearson_baseline", "top_k": 300}


@dataclass(frozen=True, kw_only=True)
class ConnectionSettings(CommandSettings):
    """The settings of a command that connects to an engine."""

    connection: ConnectionOptions


@dataclass(frozen=True, kw_only=True)
class IngestSettings(ConnectionSettings):
    """The settings of a command that reads an input."""

    ingest: IngestOptions


@dataclass(frozen=True, kw_only=True)
class PublishSettings(IngestSettings):
    """The settings of a command that audits and publishes its results."""

    publishing: PublishOptions
    audits: AuditOptions


@dataclass(frozen=True, kw_only=True)
class RunSettings(PublishSettings):
    """The settings of `run` and `render`."""

    similarity: SimilarityOptions
    scores: ScoringOptions
    rules: RuleOptions


@dataclass(frozen=True, kw_only=True)
class RecommendSettings(PublishSettings):
    """The settings of `recommend`."""

    HELP_GROUP = "Model"

    model: Path | None = declare_option(
        None, "Use the model in this --output directory of a run instead of the published model.", Trait.COMMON
    )
    scores: ScoringOptions
    rules: RuleOptions
    execution: PlanOptions


@dataclass(frozen=True, kw_only=True)
class PredictSettings(PublishSettings):
    """The settings of `predict`."""

    HELP_GROUP = "Pairs"

    DEFAULTS = RATING_DEFAULTS

    similarity: SimilarityOptions
    prediction: PredictionOptions
    pairs: Source = declare_option(
        None, "Table or file of the (user, item) pairs whose ratings are predicted.", Trait.SOURCE | Trait.COMMON
    )


@dataclass(frozen=True, kw_only=True)
class EstimateSettings(IngestSettings):
    """The settings of `estimate`."""

    HELP_GROUP = "Estimate"

    similarity: SimilarityOptions
    cuts: Sequence[int] = declare_option(
        (50, 100, 200, 400, 600, 1000, 2000),
        "Values of --interaction-cut to compare, separated by commas.",
        Trait.COMMON,
        parse=parse_list,
    )
    report: Path | None = declare_option(None, "Also write an HTML report to this file.", Trait.COMMON)


@dataclass(frozen=True, kw_only=True)
class TrialSettings(IngestSettings):
    """The settings that `evaluate` and `tune` share."""

    holdout: HoldoutOptions
    similarity: SimilarityOptions
    scores: ScoringOptions
    rules: RuleOptions
    prediction: PredictionOptions


@dataclass(frozen=True, kw_only=True)
class EvaluateSettings(TrialSettings):
    """The settings of `evaluate`."""

    HELP_GROUP = "Evaluation"

    test: Source = declare_option(None, "Table or file of test rows. It replaces --split.", Trait.SOURCE | Trait.COMMON)
    lists: Source = declare_option(
        None,
        "Table or file of another system's lists (user_id, item_id, rank), to score on the same test rows.",
        Trait.SOURCE,
    )


@dataclass(frozen=True, kw_only=True)
class TuneSettings(TrialSettings):
    """The settings of `tune`."""

    search: SearchOptions


@dataclass(frozen=True, kw_only=True)
class ShowSettings(ConnectionSettings):
    """The settings of `show`."""

    HELP_GROUP = "List"

    item: str | None = declare_option(None, "Show the items that are similar to this item id.", Trait.COMMON)
    user: str | None = declare_option(None, "Show the recommendations for this user id.", Trait.COMMON)
    names: Source = declare_option(
        None, "Table or file of item ids and item names, to show beside the ids.", Trait.SOURCE | Trait.COMMON
    )
    items_id_col: str | None = declare_option(
        None, "Id column of --names. By default, the column whose values match the item ids."
    )
    encoding: str = declare_option("utf-8", "Character encoding of the --names file.")
    limit: PositiveCount = declare_option(20, "Maximum number of rows to show.", Trait.COMMON)
    why: bool = declare_option(
        False, "List the history items behind each recommendation, with their shares of its score.", Trait.COMMON
    )
    run: str | None = declare_option(None, "Id of the run to read. By default, the published run.")
    output: Path | None = declare_option(
        None, "Read the result from this --output directory of a run instead of from tables."
    )


@dataclass(frozen=True, kw_only=True)
class RollbackSettings(ConnectionSettings):
    """The settings of `rollback`."""

    HELP_GROUP = "Rollback"

    to: str | None = declare_option(
        None,
        "Id of the run to publish. By default, the previous run.",
        Trait.POSITIONAL | Trait.COMMON | Trait.NOT_IN_CONFIG,
    )


@dataclass(frozen=True, kw_only=True)
class MeasuresSettings(CommandSettings):
    """The settings of `measures`."""

    HELP_GROUP = "Measure"

    measures_dir: Path | None = declare_option(None, "Directory of additional measure files.", Trait.COMMON)


@dataclass(frozen=True, kw_only=True)
class CheckSettings(MeasuresSettings):
    """The settings of `measures check`."""

    HELP_GROUP = "Measure"

    measure: str = declare_option(
        "",
        "Similarity measure: a name from `ssnm-sql measures`, or the path of a .sql file.",
        Trait.POSITIONAL | Trait.COMMON,
    )
    param: Mapping[str, float] = declare_option(
        {},
        "Parameter of the measure, as NAME=VALUE. Repeatable.",
        Trait.COMMON,
        parse=parse_assignments,
        flag_type=list[str],
    )
