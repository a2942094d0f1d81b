"""The options of `evaluate` and `tune`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Gt, Lt

from ssnm_sql.config.options import PositiveCount, Source, Trait, declare_option
from ssnm_sql.config.parsers import parse_grid, parse_list


@dataclass(frozen=True, kw_only=True)
class HoldoutOptions:
    """How the test rows are selected and scored."""

    HELP_GROUP = "Evaluation"

    task: Literal["ranking", "rating"] = declare_option(
        "ranking", "Evaluate the ranking of top-N lists, or the error of predicted ratings.", Trait.SAVED | Trait.COMMON
    )
    split: Literal["random", "time", "last"] | None = declare_option(
        None,
        "How test rows are held out. By default, time if the input has dates, last if it has sequence numbers, and "
        "otherwise random.",
        Trait.SAVED | Trait.COMMON,
    )
    test_share: Annotated[float, Gt(0), Lt(1)] = declare_option(
        0.2, "Fraction of the input that a random or time split holds out.", Trait.SAVED
    )
    at: PositiveCount = declare_option(
        20, "Length of the evaluated lists: the k of recall@k.", Trait.SAVED | Trait.COMMON
    )


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The search space and the outputs of `tune`."""

    HELP_GROUP = "Tuning"

    trials: PositiveCount = declare_option(40, "Maximum number of trials in the default search.", Trait.COMMON)
    grid: Mapping[str, Sequence[str]] = declare_option(
        {},
        "Values to try, as NAME=A,B, where NAME is an option or a parameter of the measure. Repeatable.",
        Trait.COMMON,
        parse=parse_grid,
        flag_type=list[str],
    )
    metric: str | None = declare_option(
        None, "Metric that selects the best trial. By default, recall for ranking and rmse for ratings."
    )
    save: Path | None = declare_option(
        None, "Write the best options to this TOML file, for use with --config.", Trait.COMMON
    )
    report: Path | None = declare_option(None, "Also write an HTML report to this file.", Trait.COMMON)
    names: Source = declare_option(None, "Table or file of item ids and item names, for the report.", Trait.SOURCE)
    compare_items: Sequence[str] = declare_option(
        (), "Item ids whose neighbor lists the report compares, separated by commas.", parse=parse_list
    )
