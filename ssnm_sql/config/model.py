"""The options of the algorithm."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

from ssnm_sql.config.options import Count, PositiveCount, Source, Trait, declare_option, format_flag
from ssnm_sql.config.parsers import parse_assignments, parse_column_cap, parse_duration, parse_optional, parse_trend
from ssnm_sql.errors import InputError

FITTING = Trait.TUNABLE | Trait.AFFECTS_JOIN
SCORING = Trait.TUNABLE | Trait.INHERITED
SAVED_RULE = Trait.SAVED | Trait.RULE
PositiveDuration = Annotated[timedelta, Gt(timedelta(0))]
DEFAULT_TREND_HALF_LIFE = timedelta(days=14)


@dataclass(frozen=True, kw_only=True)
class MeasureOptions:
    """The similarity measure and its parameters."""

    HELP_GROUP = "Measure"

    measure: str = declare_option(
        "damped_cosine",
        "Similarity measure: a name from `ssnm-sql measures`, or the path of a .sql file.",
        FITTING | Trait.COMMON,
    )
    param: Mapping[str, float] = declare_option(
        {}, "Parameter of the measure, as NAME=VALUE. Repeatable.", parse=parse_assignments, flag_type=list[str]
    )
    measures_dir: Path | None = declare_option(None, "Directory of additional measure files.", Trait.SAVED)


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """How the top-k joins are executed. These options do not affect results."""

    HELP_GROUP = "Plan"

    plan: Literal["auto", "plain", "native", "broadcast", "shuffle"] = declare_option(
        "auto", "Execution plan of the similarity and recommendation joins. All plans give the same results."
    )
    blocks: PositiveCount | None = declare_option(
        None, "Number of blocks into which a join is split. By default, derived from the data."
    )
    broadcast_limit_mb: Annotated[float, Gt(0)] | None = declare_option(
        None, "Maximum size of a Spark broadcast in MB. By default, derived from Spark's memory."
    )


@dataclass(frozen=True, kw_only=True)
class SimilarityOptions:
    """How the neighbor lists are computed."""

    HELP_GROUP = "Similarity"

    measure_options: MeasureOptions
    execution: PlanOptions
    based_on: Literal["items", "users"] = declare_option(
        "items", "Compute similarities between items or between users.", Trait.SAVED
    )
    interaction_cut: Count = declare_option(
        600, "Maximum number of interactions per user that enter the similarities; 0 for no limit.", FITTING
    )
    seed: int = declare_option(0, "Random seed of --interaction-cut and of random splits.", Trait.SAVED)
    min_user_interactions: Count = declare_option(
        1, "Users with fewer interactions are left out of the similarities.", Trait.SAVED
    )
    min_support: PositiveCount = declare_option(
        2, "Minimum number of users that two items must share to be neighbors.", FITTING
    )
    window: Count | None = declare_option(
        None,
        "Maximum distance between the two events of a pair, in history positions; 0 for no limit. By default, 20 if"
        " the measure uses gap.",
        FITTING,
    )
    shrinkage: Annotated[float, Ge(0)] = declare_option(
        0.0, "Reduce the similarity of low-support pairs by the factor support / (support + shrinkage).", FITTING
    )
    threshold: float | None = declare_option(
        None, "Minimum similarity of a neighbor. By default, every positive similarity qualifies.", Trait.TUNABLE
    )
    top_k: PositiveCount = declare_option(100, "Number of similar items kept per item.", Trait.TUNABLE | Trait.COMMON)
    ridge: Annotated[float, Ge(0)] = declare_option(
        8.0,
        "L2 regularization of the learned weights. Higher values shrink the weights of items with few users.",
        Trait.TUNABLE,
    )
    overlap: Annotated[float, Ge(0)] = declare_option(
        2.0,
        "Redundancy penalty of the learned weights. Higher values discount items that carry the same information.",
        Trait.TUNABLE,
    )
    keep_self: bool = declare_option(False, "Allow an item to be its own neighbor.")
    num_users: PositiveCount | None = declare_option(
        None, "Value of num_users in measures. By default, the number of users in the input."
    )
    baseline_rounds: Annotated[int, Ge(1), Le(3)] = declare_option(
        3, "Number of iterations that fit the user and item rating baselines.", Trait.SAVED
    )
    max_pairs: Annotated[float, Gt(0)] = declare_option(
        1e12, "Fail before the self-join if it would produce more pairs than this."
    )

    @property
    def roles(self) -> tuple[str, str]:
        """The role by which pairs are grouped, and the role whose ids are compared."""
        return ("item", "user") if self.based_on == "users" else ("user", "item")


@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    """How a user's history and the neighbor lists are combined into scores."""

    HELP_GROUP = "Scoring"

    scoring: Literal["learned", "sum", "weighted_mean", "baseline"] = declare_option(
        "learned",
        "How the neighbors of a user's history items are combined into scores. User-based runs default to sum.",
        SCORING,
    )
    neighbors_of: Literal["history", "candidate"] | None = declare_option(
        None,
        "Score with the neighbor lists of the history items or of the candidate. By default, candidate if --scoring"
        " predicts ratings, and otherwise history.",
        Trait.SAVED | Trait.INHERITED,
    )
    recency: Annotated[float, Ge(0), Le(10)] | None = declare_option(
        None,
        "Exponent X of the weight (1 + n)^-X of a history item n positions before the latest. By default, 1 under "
        "--scoring learned and otherwise 0.",
        SCORING,
    )
    trend: PositiveDuration | Literal["auto"] | None = declare_option(
        "auto",
        "Half-life of the recent demand that scales a candidate's score, or none. auto is 14d under --scoring "
        "learned and otherwise none.",
        SCORING,
        parse=parse_trend,
    )
    max_history: PositiveCount = declare_option(
        50_000,
        "Maximum number of history items scored per user: the newest or, without times, those with the highest values.",
        SCORING,
    )
    half_life: PositiveDuration | None = declare_option(
        None,
        "Age at which the weight of a history item is halved, such as 12h, 30d or 2w.",
        SCORING | Trait.NEEDS_TIMES,
        parse=parse_duration,
    )

    def __post_init__(self) -> None:
        if self.scoring == "learned" and self.neighbors_of == "candidate":
            raise InputError("--scoring learned does not support --neighbors-of candidate. Use --scoring sum.")
        if self.predicts_ratings and self.effective_trend:
            raise InputError(f"--scoring {self.scoring} predicts ratings, which --trend cannot scale. Remove --trend.")

    @property
    def predicts_ratings(self) -> bool:
        return self.scoring in ("weighted_mean", "baseline")

    @property
    def uses_candidates_neighbors(self) -> bool:
        return self.neighbors_of == "candidate" or (self.neighbors_of is None and self.predicts_ratings)

    @property
    def effective_recency(self) -> float:
        return float(self.scoring == "learned") if self.recency is None else self.recency

    @property
    def effective_trend(self) -> timedelta | None:
        if isinstance(self.trend, str):
            return DEFAULT_TREND_HALF_LIFE if self.scoring == "learned" else None
        return self.trend


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """The business rules that filter and fill the lists."""

    HELP_GROUP = "Recommendations"

    top_n: Count = declare_option(
        10, "Number of recommendations per user; 0 skips recommendations.", Trait.INHERITED | Trait.COMMON
    )
    users: Source = declare_option(
        None, "Table or file of the users who get recommendations. By default, all users.", Trait.SOURCE
    )
    items: Source = declare_option(
        None,
        "Table or file of the items that may be recommended, with any attribute columns; or none.",
        Trait.SOURCE | Trait.RULE | Trait.COMMON,
        parse=parse_optional,
    )
    items_id_col: str | None = declare_option(
        None, "Id column of --items and --names. By default, the column whose values match the item ids.", Trait.SAVED
    )
    items_where: str | None = declare_option(
        None,
        "Spark SQL condition on the columns of --items that a recommended item must meet; or none.",
        SAVED_RULE,
        parse=parse_optional,
    )
    max_per: tuple[str, PositiveCount] | None = declare_option(
        None,
        "Maximum number of entries per list that share a value in a column of --items, such as family=2; or none.",
        SAVED_RULE,
        parse=parse_column_cap,
    )
    fallback_by: str | None = declare_option(
        None,
        "Column of --items. An item with too few neighbors gets popular items that have the same value.",
        Trait.SAVED,
    )
    exclude: Source = declare_option(
        None,
        "Table or file of (user, item) pairs that are never recommended; or none.",
        Trait.SOURCE | Trait.RULE,
        parse=parse_optional,
    )
    allow_seen: bool = declare_option(False, "Also recommend items that the user already has.", SAVED_RULE)
    only_seen: bool = declare_option(
        False, "Recommend only items that the user already has, for repurchase.", SAVED_RULE
    )
    backfill: Literal["none", "popular", "trending"] = declare_option(
        "none", "Fill lists that are shorter than --top-n with popular or trending items.", SAVED_RULE | Trait.COMMON
    )

    def __post_init__(self) -> None:
        if self.only_seen and self.backfill != "none":
            raise InputError("--backfill would add new items to the lists of --only-seen. Pass --backfill none.")

    def require_items(self) -> None:
        """Raise InputError if an option refers to a column of --items and --items is not set."""
        for name in ("items_where", "max_per", "fallback_by"):
            if getattr(self, name) and self.items is None:
                raise InputError(
                    f"{format_flag(name)} works on the columns of --items. Set --items to a table or file."
                )

    @property
    def cap_column(self) -> str | None:
        return self.max_per[0] if self.max_per else None

    @property
    def allows_seen_items(self) -> bool:
        return self.allow_seen or self.only_seen

    def uses_repurchases(self, scores: ScoringOptions) -> bool:
        """Return whether seen items are scored by their repurchase rate under `scores`."""
        return self.only_seen or (self.allow_seen and scores.scoring == "learned")


@dataclass(frozen=True, kw_only=True)
class PredictionOptions:
    """How ratings are predicted from the neighbor lists."""

    HELP_GROUP = "Rating prediction"

    neighbors_used: PositiveCount = declare_option(
        30, "Maximum number of rated neighbors used in one prediction.", Trait.TUNABLE
    )
    prediction_damping: Annotated[float, Ge(0)] = declare_option(
        0.2,
        "Constant added to the denominator of a prediction. Higher values move predictions toward the baseline.",
        Trait.TUNABLE,
    )
