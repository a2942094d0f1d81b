"""Rejects options that cannot work on the input, and explains a fit that has no neighbors."""

from ssnm_sql.config.model import ScoringOptions, SimilarityOptions
from ssnm_sql.errors import AuditError, InputError
from ssnm_sql.measure.compiler import Measure
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.neighbors import Neighbors
from ssnm_sql.model.ratings import require_ratings
from ssnm_sql.model.rules import Rules
from ssnm_sql.run_statistics import SimilarityStatistics


def validate_fit_input(
    data: Interactions,
    options: SimilarityOptions,
    measure: Measure,
    scoring: ScoringOptions | None,
    rules: Rules | None,
) -> None:
    """Raise InputError if `options`, `measure`, `scoring` or `rules` conflict with each other or with `data`."""
    requires_times = {
        f"The measure {measure.file.name}": measure.uses_order,
        "--window": options.window,
        "--recency": scoring and scoring.recency,
        "--backfill trending": rules and rules.options.backfill == "trending",
    }
    for option, is_required in requires_times.items():
        if is_required and not data.has_times:
            raise InputError(f"{option} needs times, and none were found in {data.label}. Set --time-col.")
    if scoring and scoring.trend not in (None, "auto") and not data.has_dates:
        raise InputError(f"--trend needs dates, and none were found in {data.label}. Set --time-col, or omit --trend.")
    if scoring and scoring.predicts_ratings:
        require_ratings(data, f"--scoring {scoring.scoring}")
    _require_preferences(data)
    predicts_ratings = measure.uses_residuals or (scoring and scoring.predicts_ratings)
    for option, is_used in (("--action-col", data.auxiliary_events), ("--basket-col", data.baskets)):
        if is_used and (predicts_ratings or options.based_on == "users"):
            raise InputError(f"{option} cannot be combined with --based-on users or with rating prediction.")
    if options.based_on == "users" and ((scoring and scoring.scoring == "learned") or measure.attributes):
        raise InputError("Learned weights and the columns of --items require --based-on items. Use --scoring sum.")
    if options.based_on == "users" and rules and rules.options.fallback_by:
        raise InputError(
            "--fallback-by extends lists of similar items, so it cannot be combined with --based-on users."
        )


def _require_preferences(data: Interactions) -> None:
    statistics = data.statistics
    positive_count = statistics.interactions - statistics.interactions_not_positive
    if positive_count and statistics.low_ratings == positive_count:
        raise InputError(f"Every rating in {data.label} is below --min-rating {statistics.min_rating:g}. Lower it.")
    has_target_rows = statistics.interactions or (data.baskets and data.baskets.statistics.interactions)
    if data.auxiliary_events and not has_target_rows:
        actions = ", ".join(data.auxiliary_actions)
        raise InputError(f"No row of {data.label} has the --target-action. Its actions are: {actions}.")


def require_neighbors(neighbors: Neighbors, statistics: SimilarityStatistics) -> None:
    """Raise an error that names the cause if `statistics` count no `neighbors` and the cause can be determined."""
    if statistics.neighbors:
        return
    side, measure, options = neighbors.join.sides["i"], neighbors.join.measure, neighbors.join.options
    data = side.data
    if not side.effect.rows and side.lengths.users_by_length:
        raise InputError(f"No history in {data.label} reaches --min-user-interactions. Lower it.")
    if not side.effect.rows:
        raise InputError(f"Every value in {data.label} is 0 or less. Check --value-col, or pass --binary.")
    if measure.uses_values and statistics.undefined_scores and data.min_value == data.max_value:
        raise InputError(
            f"Every value in {data.label} is {data.min_value:g}, so there is no variance, which {measure.file.name} "
            "requires. Use a measure that ignores values, such as damped_cosine or jaccard, or set --value-col to a "
            "column of ratings."
        )
    if options.min_support > 1 and options.threshold is None:
        grouping_role, compared_role = options.roles
        raise AuditError(
            f"No two similar {compared_role}s of {data.label} share {options.min_support} {grouping_role}s. Use more "
            "data, or lower --min-support. With --min-support 1, a list can reveal one person's history."
        )
