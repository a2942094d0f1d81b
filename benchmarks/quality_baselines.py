"""The baseline methods of the quality benchmark. None of them is tuned."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender
from implicit.utils import ParameterWarning
from scipy import linalg, sparse

# Item ids by user id, in rank order.
Lists = Mapping[Any, Iterable[Any]]

EASE_REGULARIZATION = 250
# EASE inverts a dense item-by-item matrix.
EASE_MAX_ITEM_COUNT = 10_000


@dataclass
class RankingTask:
    """The training rows, and the users who need a list."""

    training: pd.DataFrame
    # For each test user, the items that must not be recommended.
    excluded_items: Mapping[Any, set[Any]]
    top_n: int

    @cached_property
    def interaction_matrix(self) -> tuple[sparse.csr_matrix, pd.Index, pd.Index]:
        """The binary user-by-item matrix over all actions, and the ids of its rows and its columns."""
        pairs = self.training[["user_id", "item_id"]].drop_duplicates()
        user_indices, user_ids = pd.factorize(pairs.user_id, sort=True)
        item_indices, item_ids = pd.factorize(pairs.item_id, sort=True)
        return sparse.csr_matrix((np.ones(len(pairs), np.float32), (user_indices, item_indices))), user_ids, item_ids

    @property
    def purchases(self) -> pd.DataFrame:
        """The training rows of the target action."""
        return self.training[self.training.action == "buy"] if "action" in self.training else self.training

    @property
    def has_dates(self) -> bool:
        """Whether the timestamps are dates and not sequence numbers."""
        return "timestamp" in self.training and self.training.timestamp.dtype.kind == "M"

    def select_top_items(self, *sources: Lists) -> dict[Any, list[Any]]:
        """Return each test user's first `top_n` distinct items that are not excluded, from `sources` in order."""

        def iterate_eligible_items(user: Any) -> Iterator[Any]:
            skipped_items = set(self.excluded_items[user])
            for item in chain.from_iterable(source.get(user, ()) for source in sources):
                if item not in skipped_items:
                    skipped_items.add(item)
                    yield item

        return {user: list(islice(iterate_eligible_items(user), self.top_n)) for user in self.excluded_items}


def _rank_globally(task: RankingTask, item_scores: pd.Series) -> Lists:
    return dict.fromkeys(task.excluded_items, item_scores.sort_values(ascending=False, kind="stable").index.tolist())


def recommend_popular(task: RankingTask) -> Lists:
    """Rank the items of `task` by their number of buyers."""
    return _rank_globally(task, task.purchases.groupby("item_id").user_id.nunique())


def recommend_trending(task: RankingTask) -> Lists | None:
    """Rank the items of `task` by their number of buyers, decayed with a half-life of 14 days."""
    if not task.has_dates:
        return None
    latest_times = task.purchases.groupby(["item_id", "user_id"]).timestamp.max()
    weights = 0.5 ** ((latest_times.max() - latest_times) / pd.Timedelta(days=14))
    return _rank_globally(task, weights.groupby("item_id").sum())


def recommend_recently_popular(task: RankingTask) -> Lists | None:
    """Rank the items of `task` by their number of buyers in the last 14 days."""
    if not task.has_dates:
        return None
    purchases = task.purchases
    recent_purchases = purchases[purchases.timestamp > purchases.timestamp.max() - pd.Timedelta(days=14)]
    return _rank_globally(task, recent_purchases.groupby("item_id").user_id.nunique())


def recommend_most_bought(task: RankingTask) -> Lists | None:
    """Rank each user's own items in `task` by their number of orders, and break ties by recency."""
    if any(task.excluded_items.values()) or "timestamp" not in task.training:
        return None
    order_counts = task.purchases.groupby(["user_id", "item_id"]).timestamp.agg(["nunique", "max"]).reset_index()
    ranked_items = order_counts.sort_values(["nunique", "max", "item_id"], ascending=[False, False, True])
    return ranked_items.groupby("user_id").item_id.agg(list).to_dict()


def _recommend_with_implicit(task: RankingTask, model: Any, dtype: type) -> Lists:
    matrix, user_ids, item_ids = task.interaction_matrix
    matrix = matrix.astype(dtype)
    # implicit warns about the sparse format that its own BM25 weighting produces.
    with warnings.catch_warnings(action="ignore", category=ParameterWarning):
        model.fit(matrix, show_progress=False)
    user_indices = np.flatnonzero(user_ids.isin(list(task.excluded_items)))
    # implicit can exclude a whole history but not a subset, so a subset requires longer lists.
    excluded_counts = [len(items) for items in task.excluded_items.values()]
    excludes_history = sum(excluded_counts) == matrix[user_indices].nnz
    list_length = task.top_n + (0 if excludes_history else max(excluded_counts))
    item_indices, _ = model.recommend(
        user_indices, matrix[user_indices], N=list_length, filter_already_liked_items=excludes_history
    )
    id_array = item_ids.to_numpy()
    return {
        user: id_array[indices[indices >= 0]].tolist()
        for user, indices in zip(user_ids[user_indices], item_indices, strict=True)
    }


def recommend_als(task: RankingTask) -> Lists:
    """Solve `task` with implicit's alternating least squares."""
    return _recommend_with_implicit(task, AlternatingLeastSquares(random_state=0, num_threads=1), np.float32)


def recommend_bm25(task: RankingTask) -> Lists:
    """Solve `task` with implicit's BM25 item neighbors."""
    return _recommend_with_implicit(task, BM25Recommender(K=100, num_threads=1), np.float64)


def recommend_ease(task: RankingTask) -> Lists | None:
    """Solve `task` with EASE (Steck, 2019)."""
    matrix, user_ids, item_ids = task.interaction_matrix
    if len(item_ids) > EASE_MAX_ITEM_COUNT:
        return None
    gram = (matrix.T @ matrix).toarray()
    gram[np.diag_indices_from(gram)] += EASE_REGULARIZATION
    inverse = linalg.inv(gram, overwrite_a=True, check_finite=False)
    weights = inverse / -np.diag(inverse)
    np.fill_diagonal(weights, 0)
    user_indices = np.flatnonzero(user_ids.isin(list(task.excluded_items)))
    item_indices = np.argsort(-(matrix[user_indices] @ weights))
    return dict(zip(user_ids[user_indices], item_ids.to_numpy()[item_indices], strict=True))


# Each returns None for a task that it does not apply to.
BASELINES: Mapping[str, Callable[[RankingTask], Lists | None]] = {
    "popular": recommend_popular,
    "trending": recommend_trending,
    "last_14_days": recommend_recently_popular,
    "most_bought": recommend_most_bought,
    "als": recommend_als,
    "bm25": recommend_bm25,
    "ease": recommend_ease,
}
