"""The `estimate` command: computes the cost of a run from the history lengths, without running the self-join."""

from dataclasses import asdict, dataclass, replace

from ssnm_sql import report
from ssnm_sql.commands.common import open_validated_workspace, require_replaceable_file
from ssnm_sql.config.commands import EstimateSettings
from ssnm_sql.engines.data import Row
from ssnm_sql.errors import InputError
from ssnm_sql.measure.compiler import load_measure
from ssnm_sql.model.history_lengths import CutEffect
from ssnm_sql.model.merging import load_interactions
from ssnm_sql.model.observations import select_observations
from ssnm_sql.templating.query import Query

PERCENTILES = (50, 90, 99, 99.9, 100)


@dataclass(frozen=True)
class Estimate:
    """The result of `estimate`."""

    counts: dict[str, int]
    # "user", or "item" under --based-on users.
    histories_of: str
    # The history length at each percentile.
    history_lengths: dict[str, int]
    # The ids with the longest histories, and their interaction counts.
    heaviest: list[Row]
    # The last entry has cut 0, which keeps all rows.
    cuts: list[CutEffect]
    max_pairs: float
    # The path of --report.
    report: str | None


def estimate(settings: EstimateSettings) -> Estimate:
    """Return the size of the self-join under each interaction cut of `settings`, and write --report."""
    options = settings.similarity
    if min(settings.cuts, default=0) < 0:
        raise InputError("The values of --cuts must be 0 or greater.")
    require_replaceable_file(settings.report, report.REPORT_MARKER)
    # Residuals have the same rows as values, but would require a fit of the baselines.
    measure = replace(load_measure(options.measure_options), uses_residuals=False)
    cuts = sorted({*settings.cuts, options.interaction_cut} - {0})
    role = options.roles[0]
    with open_validated_workspace(settings) as workspace:
        data = load_interactions(workspace, settings)
        with workspace.track_step("histories"):
            preferences = data.baskets or data
            compared = preferences.include_low_ratings() if measure.uses_values else preferences
            observations = select_observations(workspace, compared, measure, options)
            history_sizes = observations.history_sizes
            longest_histories = workspace.fetch_rows(
                Query("longest_histories", history_sizes=history_sizes, users=preferences.keys[role])
            )
            popularity = []
            if settings.report:
                popularity = workspace.fetch_rows(
                    Query("popularity_by_cut", observations=observations.rows, history_sizes=history_sizes, cuts=cuts)
                )
    counts = data.read_statistics.to_counts() | data.statistics.to_counts()
    lengths = observations.lengths
    joined_lengths = lengths.filter_min_length(options.min_user_interactions)
    cut_effects = [joined_lengths.compute_cut_effect(cut) for cut in (*cuts, 0)]
    if settings.report:
        report.write_estimate_report(
            settings.report,
            label=data.label,
            role=role,
            users_by_length=lengths.users_by_length,
            popularity=popularity,
            cut_effects=[asdict(effect) for effect in cut_effects],
            effective_cut=options.interaction_cut,
            counts=counts,
            longest_histories=longest_histories,
        )
    return Estimate(
        counts=counts,
        histories_of=role,
        history_lengths={f"{percent:g}": lengths.get_percentile(percent) for percent in PERCENTILES},
        heaviest=longest_histories,
        cuts=cut_effects,
        max_pairs=options.max_pairs,
        report=str(settings.report) if settings.report else None,
    )
