"""The `recommend` command: scores new histories with a published model."""

from dataclasses import replace
from datetime import timedelta

from ssnm_sql.audits import audit_results
from ssnm_sql.commands.common import (
    build_audit_inputs,
    create_record,
    open_validated_workspace,
    record_input,
    store_recommendations,
)
from ssnm_sql.commands.inherited_rules import apply_inherited_rules, explain_inherited_options, inherit_rules
from ssnm_sql.commands.stored_model import StoredModel, inherit_settings, open_model
from ssnm_sql.config.commands import RecommendSettings
from ssnm_sql.config.loading import update_settings
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.auxiliary import align_ids
from ssnm_sql.ingest.events import read_events
from ssnm_sql.model.baskets import require_unique_basket_ids
from ssnm_sql.model.feedback import inherit_min_rating
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.keys import assign_role_keys, extend_keys
from ssnm_sql.model.merging import merge_input
from ssnm_sql.model.ratings import fit_user_baselines, require_ratings
from ssnm_sql.model.recommend import recommend_items
from ssnm_sql.model.rules import load_rules
from ssnm_sql.model.weights import Model
from ssnm_sql.run_statistics import ModelStatistics
from ssnm_sql.store import create_destination
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.stored import open_run
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace


def recommend(settings: RecommendSettings) -> RunRecord:
    """Score the histories or baskets in the input of `settings` with the published model, and publish the lists."""
    with open_validated_workspace(settings, reads_model=not settings.model) as workspace:
        run = open_run(workspace, settings.model, None)
        stored, settings = open_model(workspace, run), inherit_settings(settings, run)
        settings, inherited = inherit_rules(settings, run)
        basket_options = settings.ingest if settings.ingest.basket_col else None
        if basket_options:
            # Each basket is scored as a separate user.
            settings = update_settings(settings, {"user_col": basket_options.basket_col, "basket_col": None})
        _require_compatible_model(run.record, stored.model, settings)
        record = create_record(workspace, "recommend", settings, None)
        record.measure, record.settings["model_run_id"] = run.record.measure, run.record.run_id
        record.settings |= {**inherited.options, "inherited_rules": list(inherited.options)}

        with create_destination(workspace, settings, record) as destination:
            if basket_options:
                require_unique_basket_ids(workspace, basket_options, run.record.columns)
            data = _load_histories(workspace, settings, run.record, stored)
            record_input(record, data)
            record.add_statistics(ModelStatistics(trend_days=run.record.statistics.model.trend_days))
            # The planner sizes the join by the model's items, not by those of the histories.
            data = replace(data, statistics=replace(data.statistics, items=run.record.statistics.interactions.items))
            with explain_inherited_options(inherited):
                data, rules = load_rules(workspace, data, settings.rules, settings.ingest)
            rules = apply_inherited_rules(run, inherited, data, rules)

            with workspace.track_step("recommendations"):
                model = _adapt_model(workspace, stored.model, run.record, data, settings)
                lists = recommend_items(workspace, model, data, rules, settings.scores, settings.execution)
                store_recommendations(destination, "fresh_recommendations", lists, data, rules)

            audit_results(destination, build_audit_inputs(data, rules), settings.audits)
            destination.publish()
    return record


def _require_compatible_model(run: RunRecord, model: Model, settings: RecommendSettings) -> None:
    """Raise InputError if `settings` need something that `run` did not store."""
    scoring, trend_days = settings.scores, run.statistics.model.trend_days
    # A run with learned weights stores no neighbors other than the published ones.
    has_reranked_lists = any(run.settings[name] for name in ("max_per", "fallback_by", "action_col"))
    if scoring.scoring != "learned" and model.learned_weights and has_reranked_lists:
        missing = f"neighbors for --scoring {scoring.scoring}. Refit it with that scoring"
    elif scoring.scoring == "baseline" and run.mean_value is None:
        missing = "baselines. Refit it with `run --scoring baseline`"
    elif scoring.scoring == "learned" and not model.learned_weights:
        missing = "learned weights. Refit it, or use --scoring sum"
    elif isinstance(scoring.trend, timedelta) and scoring.trend / timedelta(days=1) != trend_days:
        missing = "trend with that half-life. Pass --trend to `run`"
    elif settings.ingest.action_col and not model.action_rates:
        missing = "other actions. Refit it with --action-col"
    elif settings.rules.backfill == "trending" != run.settings["backfill"] and not trend_days:
        missing = "recent demand. Refit it on dated events"
    else:
        return
    raise InputError(f"The published model has no {missing}.")


def _load_histories(
    workspace: Workspace, settings: RecommendSettings, run: RunRecord, stored: StoredModel
) -> Interactions:
    """Read and merge the input. The model's items retain their keys, so ties break as they did in `run`."""
    options = settings.ingest
    run_columns = {role: name for role, name in run.columns.items() if role != "basket"}
    with workspace.track_step("read"):
        events = read_events(workspace, options, options.input, settings.find_option_needing_times(), run_columns)
    workspace.engine.set_expected_rows(stored.model.size)
    with workspace.track_step("merge"):
        item_column = replace(workspace.engine.get_columns(stored.item_statistics)[0], name=events.columns["item"].name)
        keys, payload_columns = {"item": stored.items}, ("user_id", "value", "time", "action", "basket_id")
        rows = align_ids(
            workspace, events.rows, events.label, events.columns, {"item": item_column}, keys, payload_columns
        )
        keys["user"] = assign_role_keys(workspace, rows, "user")
        events = replace(events, rows=rows, columns={**events.columns, "item": item_column})
        min_rating = inherit_min_rating(
            options.min_rating,
            events.columns.get("value"),
            run.statistics.interactions.min_rating,
            run.columns.get("value"),
        )
        if "action" not in events.columns and "negative_action" not in settings.explicit_options:
            # A batch without an action column has only target events, so the inherited option does not apply.
            options = replace(options, negative_action=())
        all_keys = extend_keys(workspace, keys, rows, "item")
        with_repurchases = settings.rules.uses_repurchases(settings.scores)
        data = merge_input(workspace, events, all_keys, options, min_rating, with_repurchases=with_repurchases)
    if settings.scores.predicts_ratings:
        require_ratings(data, f"--scoring {settings.scores.scoring}")
    return data


def _adapt_model(
    workspace: Workspace, model: Model, run: RunRecord, data: Interactions, settings: RecommendSettings
) -> Model:
    """Return `model` with the parts that are fitted on the new histories in `data`."""
    if settings.scores.scoring == "baseline":
        model = replace(model, baselines=fit_user_baselines(workspace, data, run.mean_value or 0.0, model.popularity))
    if data.purchase_counts and not model.repurchase_rates:
        repurchase_rates = workspace.materialize(Query("repurchase_rates", purchase_counts=data.purchase_counts))
        model = replace(model, repurchase_rates=repurchase_rates)
    return model
