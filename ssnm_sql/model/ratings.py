"""The paper's rating baselines, and the predictions that are based on them (sql/ratings/)."""

from dataclasses import dataclass

from ssnm_sql.config.model import PredictionOptions, SimilarityOptions
from ssnm_sql.errors import InputError
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import select_constants
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class Baselines:
    """The baseline of a rating is its user's baseline plus its item's bias."""

    mean: float
    item_biases: Rows
    user_baselines: Rows

    def build_residuals(self, data: Interactions) -> Query:
        """Return the ratings of `data` with their differences from the baselines."""
        return Query(
            "residuals", interactions=data.rows, user_baselines=self.user_baselines, item_biases=self.item_biases
        )


def require_ratings(data: Interactions, purpose: str) -> None:
    """Raise InputError if `data` has no ratings. `purpose` names the command or option that needs them."""
    if "value" not in data.columns and data.min_value == data.max_value:
        raise InputError(
            f"{purpose} needs ratings, and none are read from {data.label}. Set --value-col, without --binary."
        )


def fit_baselines(workspace: Workspace, data: Interactions, round_count: int) -> Baselines:
    """Fit the item biases and the user baselines of `data` alternately, `round_count` times."""
    with workspace.track_step("baselines"):
        mean_query = Query("mean_rating", interactions=data.rows)
        mean = float(workspace.fetch_row(mean_query).get("mean_rating") or 0.0)
        mean_rating = mean_query if workspace.is_dry_run else select_constants(mean_rating=mean)
        user_baselines = None
        for _ in range(round_count):
            item_biases = workspace.materialize(
                Query("item_biases", interactions=data.rows, mean_rating=mean_rating, user_baselines=user_baselines)
            )
            user_baselines = _materialize_user_baselines(workspace, data, item_biases, mean_rating)
    assert user_baselines
    return Baselines(mean, item_biases, user_baselines)


def fit_user_baselines(workspace: Workspace, data: Interactions, mean: float, item_biases: Rows) -> Baselines:
    """Fit baselines for the users of `data`, given a stored model's `mean` and `item_biases`."""
    mean_rating = select_constants(mean_rating=mean)
    user_baselines = _materialize_user_baselines(workspace, data.include_low_ratings(), item_biases, mean_rating)
    return Baselines(mean, item_biases, user_baselines)


def _materialize_user_baselines(workspace: Workspace, data: Interactions, item_biases: Rows, mean_rating: Rows) -> Rows:
    return workspace.materialize(
        Query("user_baselines", interactions=data.rows, item_biases=item_biases, mean_rating=mean_rating)
    )


def predict_ratings(
    data: Interactions,
    neighbors: Rows,
    baselines: Baselines,
    pairs: Rows,
    similarity: SimilarityOptions,
    options: PredictionOptions,
) -> Query:
    """Return a rating for each (user_id, item_id) of `pairs`, from `baselines` and the rated `neighbors` in `data`."""
    return Query(
        "predictions",
        pairs=pairs,
        users=data.users,
        items=data.items,
        residuals=baselines.build_residuals(data.include_low_ratings()),
        neighbors=neighbors,
        user_baselines=baselines.user_baselines,
        item_biases=baselines.item_biases,
        user_based=similarity.based_on == "users",
        top_k=similarity.top_k,
        neighbors_used=options.neighbors_used,
        prediction_damping=options.prediction_damping,
        mean=baselines.mean,
        min_value=data.min_value,
        max_value=data.max_value,
    )
