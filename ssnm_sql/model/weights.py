"""The fitted model, and the weights from history items to candidate items that it defines."""

from dataclasses import dataclass

from ssnm_sql.config.model import ScoringOptions, SimilarityOptions
from ssnm_sql.model.ratings import Baselines
from ssnm_sql.model.self_join import SelfJoin
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import filter_by_keys
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class Model:
    """The relations that scoring reads, either just fitted or opened from a stored run."""

    neighbors: Rows
    # The number of rows of `neighbors`. It may be an estimate.
    size: int
    popularity: Rows
    # The number of items that have neighbors, or None if it is unknown.
    item_list_count: int | None = None
    baselines: Baselines | None = None
    user_based: bool = False
    # Whether `popularity` has a trend, which requires dates.
    has_trend: bool = False
    # Each of these is None unless the run's options required it.
    learned_weights: Rows | None = None
    action_rates: Rows | None = None
    repurchase_rates: Rows | None = None

    def get_trend(self, scoring: ScoringOptions) -> Rows | None:
        """Return the table with each item's trend, or None if `scoring` applies no trend."""
        return self.popularity if self.has_trend and scoring.effective_trend is not None else None


def learn_weights(workspace: Workspace, join: SelfJoin, neighbors: Rows, options: SimilarityOptions) -> Query:
    """Return the regression weights of `neighbors`, from the vectors of `join` and the regularization of `options`."""
    source_counts = item_counts = workspace.materialize(Query("weighted_counts", vectors=join.vectors["i"]))
    if not join.has_identical_sides:
        # The target action's rows of side i, so that both counts use the same user weights.
        target_vectors = filter_by_keys(join.vectors["i"], join.vectors["j"], "user_key", "item_key")
        item_counts = workspace.materialize(Query("weighted_counts", vectors=target_vectors))
    return Query(
        "learned_weights",
        neighbors=neighbors,
        source_counts=source_counts,
        item_counts=item_counts,
        ridge=options.ridge,
        overlap=options.overlap,
    )


def build_weights(model: Model, items: Rows, scoring: ScoringOptions, *, with_repurchases: bool) -> Rows:
    """Return the weights of `model` under `scoring`, for the keys in `items`.

    `with_repurchases` adds the frequent last-basket items.
    """
    if scoring.scoring == "learned" and model.learned_weights:
        weights = model.learned_weights
    else:
        is_reversed = scoring.neighbors_of == "history" if model.user_based else scoring.uses_candidates_neighbors
        weights = Query("weights", neighbors=model.neighbors, uses_candidate_neighbors=is_reversed)
    if model.action_rates:
        weights = Query("weights_with_self_keys", weights=weights, items=items)
    if with_repurchases:
        weights = Query("weights_with_global_key", weights=weights, repurchase_rates=model.repurchase_rates)
    if (trend := model.get_trend(scoring)) and not model.user_based:
        weights = Query("trending_weights", weights=weights, popularity=trend, user_based=False)
    return weights
