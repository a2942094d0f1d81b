"""Stores the model of a run, and opens it again for `recommend` and `show --why`."""

from dataclasses import dataclass, replace
from datetime import timedelta

from sqlglot import exp

from ssnm_sql.config.commands import RecommendSettings
from ssnm_sql.config.loading import apply_defaults
from ssnm_sql.config.model import DEFAULT_TREND_HALF_LIFE, ScoringOptions, SimilarityOptions
from ssnm_sql.config.options import Trait, get_options
from ssnm_sql.errors import InputError
from ssnm_sql.model.actions import fetch_action_weights
from ssnm_sql.model.fit import Fit
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.item_lists import build_item_lists
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.scoring import build_user_profiles
from ssnm_sql.model.weights import Model
from ssnm_sql.run_statistics import ModelStatistics
from ssnm_sql.store import Destination
from ssnm_sql.store.stored import StoredRun
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import filter_by_keys, select_columns
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class StoredModel:
    """The model of a stored run, with its item_statistics table and its item keys."""

    model: Model
    item_statistics: exp.Table
    items: exp.Table


def store_item_lists(
    destination: Destination, fit: Fit, data: Interactions, rules: Rules, options: SimilarityOptions
) -> None:
    """Store the item-to-item lists of `fit` under `rules` in `destination`, and record their statistics."""
    lists = build_item_lists(destination.workspace, fit, data, rules, options)
    destination.store(f"similar_{options.based_on}", lists.similar_items)
    if lists.scoring_neighbors:
        destination.store("scoring_neighbors", lists.scoring_neighbors)
    if lists.cross_similar_items:
        destination.store("cross_similar_items", lists.cross_similar_items)
    destination.record.add_statistics(lists.statistics)


def store_model(
    destination: Destination, model: Model, data: Interactions, rules: Rules, scoring: ScoringOptions
) -> Model:
    """Store what `recommend` needs of `model` and `rules` in `destination`. Return a model that reads those tables."""
    workspace, record = destination.workspace, destination.record

    def store_table(name: str, rows: Rows | None) -> Rows | None:
        return rows and destination.store(name, rows if isinstance(rows, Query) else select_columns(rows))

    item_statistics = Query(
        "item_statistics",
        items=data.items,
        popularity=model.popularity,
        item_biases=model.baselines and model.baselines.item_biases,
        item_groups=rules.item_groups,
    )
    if rules.excluded_ids and not model.user_based:
        destination.store("exclusions", Query("exclusions", id_pairs=rules.excluded_ids))
    record.mean_value = model.baselines.mean if model.baselines else None
    half_life = scoring.effective_trend or DEFAULT_TREND_HALF_LIFE
    record.add_statistics(
        ModelStatistics(
            trend_days=half_life / timedelta(days=1) if model.has_trend else None,
            action_weights=fetch_action_weights(workspace, data, model.action_rates) if model.action_rates else None,
        )
    )
    return replace(
        model,
        popularity=_select_popularity(destination.store("item_statistics", item_statistics)),
        learned_weights=store_table("weights", model.learned_weights),
        action_rates=store_table("action_rates", model.action_rates),
        repurchase_rates=store_table("repurchase_rates", model.repurchase_rates),
    )


def store_user_profiles(
    destination: Destination, model: Model, data: Interactions, rules: Rules, scoring: ScoringOptions
) -> Rows | None:
    """Store the profiles of the target users of `rules` in `destination`, if `show --why` can use them."""
    if model.user_based or not rules.options.top_n:
        return None
    profiles = filter_by_keys(build_user_profiles(data, model, scoring, rules), rules.target_users, "user_key")
    return destination.store("user_profiles", Query("stored_profiles", user_profiles=profiles, users=data.users))


def open_model(workspace: Workspace, run: StoredRun) -> StoredModel:
    """Open the model of `run`, which must be item-based."""
    record, item_statistics = run.record, run.open_table("item_statistics")
    if record.settings["based_on"] == "users":
        raise InputError("The model is user-based, so it has no weights between items. Use `ssnm-sql run`.")
    if item_statistics is None:
        raise InputError(f"Run {record.run_id} did not store its model. Rerun `ssnm-sql run`.")
    statistics = record.statistics
    items = workspace.materialize(select_columns(item_statistics, "key", "item_id as id"))
    similar_items = run.open_table("scoring_neighbors") or run.open_table("similar_items")
    model = Model(
        neighbors=Query("stored_neighbors", similar_items=similar_items, items=items),
        size=statistics.similarity.neighbors if statistics.similarity else 0,
        item_list_count=statistics.similarity.items_with_neighbors if statistics.similarity else None,
        popularity=_select_popularity(item_statistics),
        has_trend=statistics.model.trend_days is not None,
        learned_weights=run.open_table("weights"),
        action_rates=run.open_table("action_rates"),
        repurchase_rates=run.open_table("repurchase_rates"),
    )
    return StoredModel(model, item_statistics, items)


def _select_popularity(item_statistics: Rows) -> Query:
    return select_columns(item_statistics, "key as item_key", "*")


def inherit_settings(settings: RecommendSettings, run: StoredRun) -> RecommendSettings:
    """Return `settings` with the scoring options of `run` as the defaults."""
    inherited = {name: run.record.settings[name] for name in get_options(RecommendSettings, Trait.INHERITED)}
    return apply_defaults(settings, inherited | {"top_n": inherited["top_n"] or settings.rules.top_n})
