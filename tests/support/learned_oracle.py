"""Learned weights, recency, trend, actions and repurchases on dense NumPy matrices. It shares nothing with the SQL."""

from collections import Counter

import numpy as np

from support import oracle

DAY = 86_400


def learn_weights(
    sources, targets, times=None, *, top_k=100, min_support=2, ridge=8, overlap=2, same_items=True, eligible_items=None
):
    """From 0/1 matrices of users by items, on the neighbors that damped_cosine selects."""
    c = np.maximum(sources.sum(axis=1), 1) ** -0.5 * sources.any(axis=1)
    positions = np.nan_to_num(oracle.compute_positions(np.where(sources, 0 if times is None else times, np.nan)))
    gaps = positions[:, None, :] - positions[:, :, None]
    closeness = np.where(gaps < 0, 0.5, 1) * np.maximum(np.abs(gaps), 1) ** -0.25
    weighted_support = np.einsum("u,ui,uj,uij->ij", c, sources, targets, closeness)
    with np.errstate(all="ignore"):
        similar = np.nan_to_num(compute_damped_cosine(sources, targets)) * (sources.T @ targets >= min_support)
    if same_items:
        np.fill_diagonal(similar, 0)
    if eligible_items is not None:
        similar *= eligible_items
    is_neighbor = np.zeros_like(similar, dtype=bool)
    for i, row in enumerate(similar):
        is_neighbor[i, [j for j, score in oracle.sort_by_score(enumerate(row))[:top_k] if score > 0]] = True
    np.fill_diagonal(is_neighbor, False)
    result = np.zeros_like(similar)
    source_count, item_count = c @ sources, c @ targets
    damped = source_count + ridge * np.sqrt(source_count * source_count[source_count > 0].mean())
    for j in np.flatnonzero(is_neighbor.any(axis=0)):
        i = is_neighbor[:, j]
        g, d, a = weighted_support[i, j], source_count[i], damped[i]
        marginal = np.maximum(g - d * (g @ (d / a)) / (c.sum() + d @ (d / a)), 0) / a
        result[i, j] = marginal * (g**2 / (d * item_count[j])) ** 0.25 / (1 + overlap * (marginal @ g) / item_count[j])
    return result


def compute_damped_cosine(left, right):
    def damp_rows(side):
        return side / np.maximum(side.sum(axis=1, keepdims=True), 1) ** 0.25

    return damp_rows(left).T @ damp_rows(right) / np.sqrt(np.outer(left.sum(axis=0), right.sum(axis=0)))


def compute_decay(present, times, recency=1):
    positions = oracle.compute_positions(np.where(present, -times, np.nan))
    return np.nan_to_num((1 + positions) ** -float(recency)) * present


def compute_demand(present, times, days=14):
    return (present * 0.5 ** ((times[present > 0].max() - times) / DAY / days)).sum(axis=0)


def compute_trend(present, times, days=14):
    recent, users = compute_demand(present, times, days), present.sum(axis=0)
    return (recent + 3) / (recent.sum() / users.sum() * users + 3)


def build_lists(matrix, scores, top_n, fill=()):
    """(user, item, rank, score) of the best scores above 0, and then of the unseen items in `fill`."""
    result = []
    for user, row, values in zip(matrix.users, scores, matrix.values, strict=True):
        top_items = [(j, float(score)) for j, score in oracle.sort_by_score(enumerate(row)) if score > 0]
        top_items += [(j, 0.0) for j in fill if not row[j] > 0 and np.isnan(values[j])]
        result += [(user, matrix.items[j], rank, score) for rank, (j, score) in enumerate(top_items[:top_n], 1)]
    return result


def compute_min_rating(values):
    """Return the default --min-rating for a matrix of ratings, or 0 if there is none."""
    positive = values[values > 0]
    half = positive.max() / 2
    return half if positive.max() <= 10 and (positive < half).mean() <= 0.5 else 0


def recommend_items(
    rows, *, min_rating="auto", top_n=10, recency=1, trend_days=14, trending=False, eligible_items=None, **fit
):
    matrix = oracle.Matrix(rows)
    threshold = compute_min_rating(matrix.values) if min_rating == "auto" else min_rating or 0
    preferences = 1.0 * ((matrix.values > 0) & (matrix.values >= threshold))
    is_eligible = np.array([eligible_items is None or item in eligible_items for item in matrix.items])
    scores = (
        compute_decay(preferences, matrix.times, recency)
        @ learn_weights(preferences, preferences, matrix.times, eligible_items=is_eligible, **fit)
        * np.isnan(matrix.values)
    )
    scores *= compute_trend(preferences, matrix.times, trend_days) if trend_days else 1
    fill = [
        j
        for j, recent in oracle.sort_by_score(enumerate(compute_demand(preferences, matrix.times)))
        if recent and is_eligible[j]
    ]
    return build_lists(matrix, scores, top_n, fill if trending else ())


def split_by_action(events):
    """The matrix of all events, and each action's 0/1 matrix. Events are (user, item, action)."""
    matrix = oracle.Matrix([event[:2] for event in events])
    action_matrices = {action: np.zeros_like(matrix.values) for _, _, action in events}
    for user, item, action in events:
        action_matrices[action][matrix.users.index(user), matrix.items.index(item)] = 1
    return matrix, action_matrices


def recommend_across_actions(events, target, top_n=10, **fit):
    """The lists, and the weight of each other action."""
    matrix, action_matrices = split_by_action(events)
    bought = action_matrices.pop(target)
    expected_counts = np.outer(bought.sum(axis=1), bought.sum(axis=0)) / bought.sum()
    predictive = {
        action: action_matrix
        for action, action_matrix in action_matrices.items()
        if 2 * (action_matrix * expected_counts).sum() < (action_matrix * bought).sum() < 0.9 * action_matrix.sum()
    }
    credit = bought / np.maximum(sum(predictive.values()), 1)
    history_weight, self_scores, learned = bought, 0, dict.fromkeys(action_matrices, 0.0)
    for action, action_matrix in predictive.items():
        learned[action] = (action_matrix * credit).sum() / action_matrix.sum()
        self_scores = self_scores + action_matrix * ((action_matrix * credit).sum(axis=0) + 5) / (
            action_matrix.sum(axis=0) + 5 / learned[action]
        )
        history_weight = np.maximum(history_weight, learned[action] * action_matrix)
    scores = self_scores + 4 * history_weight @ learn_weights(
        1.0 * (history_weight > 0), bought, same_items=False, **fit
    )
    return build_lists(matrix, scores * (1 - bought), top_n), learned


def recommend_repurchases(events, *, only_seen, top_n=10, **fit):
    """Events are (user, item, value, time), with times that are only an order."""
    matrix = oracle.Matrix(sorted(events, key=lambda event: event[3]))
    preferences = 1.0 * ~np.isnan(matrix.values)
    decayed_purchases, opportunities, purchases, latest = (np.zeros_like(preferences) for _ in range(4))
    for user, item, _, time in set(events):
        back = len({later for other, _, _, later in events if other == user and later > time})
        index = matrix.users.index(user), matrix.items.index(item)
        decayed_purchases[index] += (1 + back) ** -0.5
        opportunities[index] += 2 * ((back + 0.5) ** 0.5 - 0.5**0.5)
        purchases[index] += 1
        latest[index] += back == 0
    repeated = (purchases - preferences).sum(axis=0)
    global_rate = (repeated.sum() + 1e-3) / (opportunities.sum() + 1)
    repurchase_scores = (
        2 * decayed_purchases * global_rate * (repeated + 1) / (global_rate * opportunities.sum(axis=0) + 4)
    )
    new = (
        compute_decay(preferences, matrix.times) @ learn_weights(preferences, preferences, matrix.times, **fit)
        + latest.mean(axis=0) / 2
    )
    return build_lists(matrix, np.where(preferences, repurchase_scores, 0 if only_seen else new), top_n)


def apply_cap(rows, group_of, max_per_group, list_length):
    """Limit (list id, entry, rank, ...) `rows` to `max_per_group` entries per group. None is no group."""
    in_group, in_list, result = Counter(), Counter(), []
    for list_id, entry, _, *rest in rows:
        in_group[list_id, group_of[entry]] += 1
        if (group_of[entry] is None or in_group[list_id, group_of[entry]] <= max_per_group) and in_list[
            list_id
        ] < list_length:
            in_list[list_id] += 1
            result.append((list_id, entry, in_list[list_id], *rest))
    return result
