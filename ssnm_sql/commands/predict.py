"""The `predict` command: predicts the ratings of (user, item) pairs."""

from dataclasses import replace

from ssnm_sql.audits import audit_results
from ssnm_sql.commands.common import build_audit_inputs, create_record, open_validated_workspace, record_input
from ssnm_sql.config.commands import PredictSettings
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.auxiliary import read_ids
from ssnm_sql.measure.compiler import load_measure
from ssnm_sql.model.fit import fit_model
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.merging import load_interactions
from ssnm_sql.model.ratings import predict_ratings, require_ratings
from ssnm_sql.model.validation import require_neighbors
from ssnm_sql.run_statistics import PredictionStatistics
from ssnm_sql.store import Destination, create_destination
from ssnm_sql.store.record import RunRecord
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace


def predict(settings: PredictSettings) -> RunRecord:
    """Predict, audit and publish the ratings of the --pairs of `settings`."""
    if settings.pairs is None:
        raise InputError("Set --pairs to the table or file of (user, item) pairs to rate.")
    measure = load_measure(settings.similarity.measure_options)
    with open_validated_workspace(settings) as workspace:
        record = create_record(workspace, "predict", settings, measure)
        with create_destination(workspace, settings, record) as destination:
            _execute_predict(destination, settings)
    return record


def _execute_predict(destination: Destination, settings: PredictSettings) -> None:
    workspace, record = destination.workspace, destination.record

    data = load_interactions(workspace, settings)
    require_ratings(data, "predict")
    record_input(record, data)
    with workspace.track_step("read"):
        pairs = read_ids(workspace, settings.pairs, ("user", "item"), settings.ingest, data.columns, data.keys)
    statistics = _count_known_pairs(workspace, pairs, data)

    fit = fit_model(workspace, data, settings.similarity, with_baselines=True)
    require_neighbors(fit.joins.similar, fit.statistics)
    baselines = fit.model.baselines
    assert baselines
    record.mean_value = baselines.mean

    with workspace.track_step("predictions"):
        query = predict_ratings(data, fit.model.neighbors, baselines, pairs, settings.similarity, settings.prediction)
        counts = workspace.fetch_row(Query("prediction_counts", predictions=destination.store("predictions", query)))
        record.add_statistics(fit.statistics, replace(statistics, **counts))

    audit_results(destination, build_audit_inputs(data), settings.audits)
    destination.publish()


def _count_known_pairs(workspace: Workspace, pairs: Rows, data: Interactions) -> PredictionStatistics:
    """Count the `pairs` with ids of `data`. Raise InputError if there are none."""
    counts = workspace.fetch_row(Query("pair_counts", pairs=pairs, users=data.users, items=data.items))
    statistics = PredictionStatistics.from_counts(counts)
    if not statistics.pairs_with_known_user and not statistics.pairs_with_known_item:
        raise InputError(
            f"None of the {statistics.requested_pairs:,} pairs of --pairs has a user or an item of {data.label}, so "
            "every prediction would be the mean. Check the ids, and that the user comes first."
        )
    return statistics
