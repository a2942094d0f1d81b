"""The `run` command: computes, audits and publishes similar items and recommendations."""

from ssnm_sql.audits import audit_results
from ssnm_sql.commands.common import (
    build_audit_inputs,
    create_record,
    open_validated_workspace,
    record_input,
    store_recommendations,
)
from ssnm_sql.commands.stored_model import store_item_lists, store_model, store_user_profiles
from ssnm_sql.config.commands import RunSettings
from ssnm_sql.measure.compiler import load_measure
from ssnm_sql.model.fit import fit_model
from ssnm_sql.model.merging import load_interactions
from ssnm_sql.model.recommend import recommend_items
from ssnm_sql.model.rules import load_rules
from ssnm_sql.model.validation import require_neighbors
from ssnm_sql.store import Destination, create_destination
from ssnm_sql.store.record import RunRecord


def run(settings: RunSettings) -> RunRecord:
    """Compute, audit and publish similar items and recommendations under `settings`."""
    measure = load_measure(settings.similarity.measure_options)
    with open_validated_workspace(settings) as workspace:
        record = create_record(workspace, "run", settings, measure)
        with create_destination(workspace, settings, record) as destination:
            execute_run(destination, settings)
    return record


def execute_run(destination: Destination, settings: RunSettings) -> None:
    """Ingest, fit, recommend, audit and publish to `destination` under `settings`."""
    workspace, similarity, scoring = destination.workspace, settings.similarity, settings.scores

    data = load_interactions(workspace, settings, with_repurchases=settings.rules.uses_repurchases(scoring))
    record_input(destination.record, data)
    data, rules = load_rules(workspace, data, settings.rules, settings.ingest)

    fit = fit_model(workspace, data, similarity, scoring, rules)
    if not workspace.is_dry_run:
        require_neighbors(fit.joins.similar, fit.statistics)
    with workspace.track_step("store neighbours"):
        _, model = workspace.run_concurrently(
            lambda: store_item_lists(destination, fit, data, rules, similarity),
            lambda: store_model(destination, fit.model, data, rules, scoring),
        )

    with workspace.track_step("recommendations"):
        profiles = store_user_profiles(destination, model, data, rules, scoring)
        lists = recommend_items(workspace, model, data, rules, scoring, similarity.execution, profiles)
        store_recommendations(destination, "recommendations", lists, data, rules)

    audit_results(destination, build_audit_inputs(data, rules), settings.audits)
    destination.publish()
