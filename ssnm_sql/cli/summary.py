"""The summary that `run`, `recommend` and `predict` print."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ssnm_sql.cli.input_summary import format_column_lines, format_feedback_lines, format_input_lines
from ssnm_sql.cli.printing import Line, format_percentage
from ssnm_sql.config.commands import RecommendSettings
from ssnm_sql.config.loading import load_settings
from ssnm_sql.config.model import ScoringOptions
from ssnm_sql.config.options import format_flag, get_options
from ssnm_sql.run_statistics import (
    InteractionStatistics,
    PredictionStatistics,
    RecommendationStatistics,
    RuleStatistics,
    RunStatistics,
    SimilarityStatistics,
)

if TYPE_CHECKING:
    from ssnm_sql.store.record import RunRecord

SCORING_DESCRIPTIONS = {
    "learned": "learned weights",
    "sum": "sum of similarities",
    "weighted_mean": "weighted mean of ratings",
    "baseline": "baseline plus weighted residuals",
}


def format_run_lines(record: "RunRecord") -> Iterator[Line]:
    """Yield the summary of `record`, in the order of the run's stages."""
    statistics = record.statistics
    yield "Run", f"{record.run_id} on {record.settings['engine']}, with the measure {record.measure['name']}"
    yield from format_column_lines(record)
    yield from format_input_lines(statistics)
    yield from format_feedback_lines(statistics.interactions)
    yield from _format_basket_and_action_lines(statistics)
    if statistics.rules.items_id_column is not None:
        yield "Item catalog", f"ids in column '{statistics.rules.items_id_column}' (--items-id-col)"
    if statistics.similarity:
        yield from _format_similarity_lines(statistics.similarity, statistics.interactions, record.settings["based_on"])
    if statistics.recommendations:
        if inherited_rules := record.settings.get("inherited_rules"):
            yield "Inherited rules", ", ".join(map(format_flag, inherited_rules))
        yield from _format_rule_lines(statistics.rules)
        yield from _format_recommendation_lines(statistics.recommendations, statistics.interactions.users)
        yield "  scoring", _format_scoring(record)
    if statistics.predictions:
        yield from _format_prediction_lines(statistics.predictions)
    yield from _format_publishing_lines(record)


def _format_basket_and_action_lines(statistics: RunStatistics) -> Iterator[Line]:
    interactions = statistics.interactions
    if interactions.baskets is not None:
        yield "Baskets", f"{interactions.baskets:,}; item pairs are counted within a basket"
    if interactions.auxiliary_rows is not None:
        weights = ", ".join(
            f"{action} {weight:.2g}" if weight else f"{action} 0 (not predictive)"
            for action, weight in (statistics.model.action_weights or {}).items()
        )
        yield "Other actions", f"{interactions.auxiliary_rows:,} rows" + (f"; weights: {weights}" if weights else "")


def _format_plan(plan: str, block_count: int | None, reason: str | None) -> str:
    text = plan
    if plan != "plain":
        unit = "tile" if plan == "native" else "block"
        text += f", in 1 {unit}" if block_count == 1 else f", in {block_count:,} {unit}s"
    return f"{text} ({reason})" if reason else text


def _format_similarity_lines(
    similarity: SimilarityStatistics, interactions: InteractionStatistics, based_on: str
) -> Iterator[Line]:
    role, history_role = ("item", "user") if based_on == "items" else ("user", "item")
    covered_count = similarity.items_with_neighbors or similarity.users_with_neighbors or 0
    coverage = format_percentage(covered_count, interactions.get_id_count(role))
    yield f"Similar {role}s", f"{similarity.neighbors:,} neighbors for {covered_count:,} {role}s ({coverage} of all)"
    if similarity.neighbors_on_one_user:
        percentage = format_percentage(similarity.neighbors_on_one_user, similarity.neighbors)
        yield "  low support", f"{percentage} of the neighbors are based on a single {history_role} (--min-support)"
    if similarity.undefined_scores:
        yield "  undefined", f"{similarity.undefined_scores:,} pairs were dropped because their similarity is undefined"
    if similarity.fallback_neighbors:
        added = f"{similarity.fallback_neighbors:,} neighbors were added by --fallback-by"
        yield "  fallback", f"{added}; {similarity.items_on_fallback_alone:,} items have no others"
    if similarity.rows_cut:
        yield (
            "  downsampled",
            f"{similarity.rows_cut:,} interactions of {similarity.histories_cut:,} {history_role}s were skipped "
            f"(--interaction-cut), which left {similarity.emptied_by_cut:,} {role}s without data",
        )
    if similarity.histories_too_short:
        yield "  skipped", f"{similarity.histories_too_short:,} {history_role}s are below --min-user-interactions"
    pair_counts = f"{similarity.pairs:,} co-occurrences"
    if similarity.pairs_across_actions is not None:
        pair_counts += f", and {similarity.pairs_across_actions:,} across actions"
    yield "  computed from", pair_counts
    yield "  join plan", _format_plan(similarity.plan, similarity.blocks, similarity.plan_reason)


def _format_scoring(record: "RunRecord") -> str:
    recorded_values = {name: record.settings[name] for name in get_options(ScoringOptions) if name in record.settings}
    options = load_settings(RecommendSettings, recorded_values).scores
    parts = [SCORING_DESCRIPTIONS[options.scoring]]
    if options.effective_recency and "time" in record.columns:
        parts.append(f"favoring recent events (--recency {options.effective_recency:g})")
    if options.effective_trend and (trend_days := record.statistics.model.trend_days):
        parts.append(f"favoring trending items (--trend {trend_days:g}d)")
    return ", ".join(parts)


def _format_rule_lines(rules: RuleStatistics) -> Iterator[Line]:
    if rules.catalog_items is not None:
        known_count = rules.known_catalog_items
        eligible_count = known_count if rules.eligible_items is None else rules.eligible_items
        yield (
            "Eligible items",
            f"{eligible_count:,} of the {rules.catalog_items:,} items in --items ({known_count:,} with known ids)",
        )
    if rules.inherited_items_source is not None:
        yield "Eligible items", f"as in the model's run, which read {rules.inherited_items_source}"
    if rules.excluded_pairs is not None:
        yield "Excluded pairs", f"{rules.excluded_pairs:,} in --exclude ({rules.known_excluded_pairs:,} with known ids)"


def _format_recommendation_lines(lists: RecommendationStatistics, user_count: int) -> Iterator[Line]:
    if lists.target_users is not None:
        user_count, known_count = lists.target_users, lists.known_target_users or 0
        percentage = format_percentage(known_count, user_count)
        yield "Target users", f"{user_count:,} in --users, of whom {known_count:,} ({percentage}) have a history"
    coverage = format_percentage(lists.users_covered, user_count)
    yield "Recommendations", f"{lists.recommendations:,} for {lists.users_covered:,} users ({coverage} of all)"
    if lists.backfilled is not None:
        personalized_count = lists.users_with_personal or 0
        yield (
            "  backfilled",
            f"{lists.backfilled:,} rows; {personalized_count:,} users "
            f"({format_percentage(personalized_count, user_count)}) have personalized recommendations",
        )
    if lists.plan is not None:
        yield "  join plan", _format_plan(lists.plan, lists.blocks, lists.plan_reason)


def _format_prediction_lines(predictions: PredictionStatistics) -> Iterator[Line]:
    percentage = format_percentage(predictions.predictions_from_neighbors, predictions.predictions)
    yield "Predictions", f"{predictions.predictions:,}, of which {percentage} are based on neighbors"
    if predictions.requested_pairs is not None:
        yield (
            "  known ids",
            f"{predictions.pairs_with_known_user:,} pairs have a known user, "
            f"and {predictions.pairs_with_known_item:,} have a known item",
        )


def _format_publishing_lines(record: "RunRecord") -> Iterator[Line]:
    if record.changed:
        percentages = ", ".join(f"{fraction:.1%} in {name}" for name, fraction in record.changed.items())
        yield "Changed", f"top-10 entries since run {record.compared_with}: {percentages}"
    for violation in record.accepted:
        yield "  accepted", violation
    yield "Published", ", ".join(record.outputs.values())
