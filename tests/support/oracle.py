"""The whole method on dense NumPy matrices, from the definitions. It shares nothing with the SQL."""

import hashlib
import math

import numpy as np

PRESENCE = {
    "common_neighbors", "jaccard", "manhattan", "pmi", "salton_idf", "log_odds", "log_likelihood",
    "damped_cosine", "dice", "tversky", "asymmetric_cosine", "conditional_probability", "lift", "npmi", "rp3beta",
    "next_item",
}  # fmt: skip


class Matrix:
    """Users by items. NaN is no interaction."""

    def __init__(self, rows):
        self.users = sorted({row[0] for row in rows})
        self.items = sorted({row[1] for row in rows})
        self.values = np.full((len(self.users), len(self.items)), np.nan)
        self.times = np.zeros_like(self.values)
        for user, item, *rest in rows:
            index = self.users.index(user), self.items.index(item)
            self.values[index] = rest[0] if rest else 1
            self.times[index] = rest[1] if len(rest) > 1 else 0

    def fit_baselines(self, rounds=3):
        """The mean, and the biases of the users and of the items."""
        mean, known = np.nanmean(self.values), ~np.isnan(self.values)
        user_bias = np.zeros(len(self.users))
        for _ in range(rounds):
            item_bias = np.nansum(self.values - mean - user_bias[:, None], axis=0) / (10 + known.sum(axis=0))
            user_bias = np.nansum(self.values - mean - item_bias, axis=1) / (25 + known.sum(axis=1))
        return mean, user_bias, item_bias

    def compute_baselines(self):
        mean, user_bias, item_bias = self.fit_baselines()
        return mean + user_bias[:, None] + item_bias


def _compute_cosine(weights):
    weights = np.nan_to_num(weights)
    lengths = np.linalg.norm(weights, axis=0)
    return weights.T @ weights / np.outer(lengths, lengths)


def _apply_to_common_users(values, function):
    size = values.shape[1]
    result = np.full((size, size), np.nan)
    for i, j in np.ndindex(size, size):
        both = ~np.isnan(values[:, i] + values[:, j])
        if both.any():
            result[i, j] = function(values[both, i], values[both, j])
    return result


def _subtract_mean(values, axis):
    known = ~np.isnan(values)
    deviations = values - np.nansum(values, axis=axis, keepdims=True) / known.sum(axis=axis, keepdims=True)
    return np.where(np.abs(deviations) < 1e-12, 0, deviations)


def compute_g_squared(k11, k12, k21, k22):
    def compute_entropy(*counts):
        return sum(-count * math.log(count / sum(counts)) for count in counts if count > 0)

    return max(
        0,
        2
        * (
            compute_entropy(k11 + k12, k21 + k22)
            + compute_entropy(k11 + k21, k12 + k22)
            - compute_entropy(k11, k12, k21, k22)
        ),
    )


def compute_positions(times):
    """Each row's times as 0, 1, 2 and so on, with equal times at one position."""
    return np.array([np.where(np.isnan(row), np.nan, np.searchsorted(np.unique(row), row)) for row in times])


@np.errstate(all="ignore")
def compute_similarity_matrix(measure, values, parameters, times=None, window=None):
    """Similarities and supports of the columns. NaN is undefined."""
    p = parameters.get
    present = (~np.isnan(values)).astype(float)
    users, items = present.any(axis=1).sum(), present.any(axis=0).sum()
    m, n = present.sum(axis=1, keepdims=True), present.sum(axis=0)
    n_i, n_j, d = n[:, None], n[None, :], present.T @ present
    filled = np.nan_to_num(values)

    def compute_weighted_overlap(exponent):
        return present.T @ (present / np.maximum(m, 1) ** exponent)

    def compute_bm25():
        k1, b = p("k1", 1.2), p("b", 0.75)
        idf = np.log1p((items - m + 0.5) / (m + 0.5))
        return idf * values * (k1 + 1) / (values + k1 * (1 - b + b * n / (n.sum() / items)))

    def compute_shrunk_cosine(x, y):
        return x @ y / np.sqrt((x @ x) * (y @ y)) * (len(x) - 1) / (len(x) - 1 + p("shrinkage", 100))

    def compute_next_item():
        closeness = np.maximum(np.abs(gaps), 1) ** -p("decay", 0.5) * np.where(gaps < 0, p("backwards", 0.25), 1)
        return np.nansum(closeness, axis=0) / (n_i**0.5 * n_j ** p("neighbor_damping", 0.15))

    if measure == "next_item" or window:
        positions = compute_positions(np.where(present, times, np.nan))
        # By user, item i and item j. NaN is no pair.
        gaps = positions[:, None, :] - positions[:, :, None]
        gaps[np.abs(gaps) > ((20 if window is None else window) or np.inf)] = np.nan
        d = (~np.isnan(gaps)).sum(axis=0)
    contingency = (d, n_i - d, n_j - d, users - n_i - n_j + d)
    differences = filled[:, :, None] - filled[:, None, :]
    formulas = {
        "next_item": compute_next_item,
        "cosine": lambda: _compute_cosine(values),
        "pearson": lambda: _compute_cosine(_subtract_mean(values, 0)),
        "adjusted_cosine": lambda: _compute_cosine(_subtract_mean(values, 1)),
        "pearson_corated": lambda: _apply_to_common_users(
            values, lambda x, y: np.corrcoef(x, y)[0, 1] if np.ptp(x) and np.ptp(y) else np.nan
        ),
        "pearson_baseline": lambda: _apply_to_common_users(values, compute_shrunk_cosine),
        "euclidean": lambda: 1 / (1 + np.linalg.norm(differences, axis=0)),
        "tfidf": lambda: _compute_cosine(np.sqrt(values) * np.log1p(items / m)),
        "bm25": lambda: _compute_cosine(compute_bm25()),
        "common_neighbors": lambda: d,
        "jaccard": lambda: d / np.maximum(present[:, :, None], present[:, None, :]).sum(axis=0),
        "manhattan": lambda: 1 / (1 + np.abs(present[:, :, None] - present[:, None, :]).sum(axis=0)),
        "pmi": lambda: d / users * np.log(users * d / (n_i * n_j)),
        "salton_idf": lambda: d / n_i * np.log(users / n_j),
        "log_odds": lambda: np.log(
            (contingency[0] + 0.5) / (contingency[1] + 0.5) / ((contingency[2] + 0.5) / (contingency[3] + 0.5))
        ),
        "log_likelihood": lambda: (
            np.vectorize(compute_g_squared, otypes=[float])(*contingency) * (users * d > n_i * n_j)
        ),
        "damped_cosine": lambda: (
            compute_weighted_overlap(p("user_damping", 0.5))
            / (n_i ** p("item_damping", 0.5) * n_j ** p("neighbor_damping", 0.5))
        ),
        "dice": lambda: d / ((n_i + n_j) / 2),
        "tversky": lambda: d / (d + p("alpha", 0.5) * contingency[1] + p("beta", 0.5) * contingency[2]),
        "asymmetric_cosine": lambda: (d / n_i) ** p("alpha", 0.5) * (d / n_j) ** (1 - p("alpha", 0.5)),
        "conditional_probability": lambda: d / n_i / n_j ** p("alpha", 0),
        "lift": lambda: (d / n_i) / (n_j / users),
        "npmi": lambda: np.where(d == users, 1, np.log(n_i * n_j / users**2) / np.log(d / users) - 1),
        "rp3beta": lambda: compute_weighted_overlap(p("alpha", 1)) / (n_i ** p("alpha", 1) * n_j ** p("beta", 0.5)),
    }
    scores = formulas[measure]()
    return np.where(np.abs(scores) < 1e-13, 0, scores), d


def sort_by_score(scored):
    """(index, score) pairs by score to ten digits, then by index."""
    return sorted(scored, key=lambda pair: (-float(f"{pair[1]:.9e}"), pair[0]))


def find_neighbors(
    matrix, measure="damped_cosine", *, param=None, top_k=100, threshold=None, min_support=1, shrinkage=0,
    interaction_cut=600, seed=0, min_user_interactions=1, based_on="items", eligible_items=None, window=None, **_,
):  # fmt: skip
    """For each column's index, its (index, similarity, support) list."""
    values = matrix.values.copy()
    if measure in PRESENCE:
        values[values <= 0] = np.nan
    if measure == "pearson_baseline":
        values -= matrix.compute_baselines()
    row_ids, entries, times = matrix.users, matrix.items, matrix.times
    if based_on == "users":
        values, row_ids, entries, times = values.T, entries, row_ids, times.T
    for row, row_id in zip(values, row_ids, strict=True):
        indexes = np.flatnonzero(~np.isnan(row))
        shuffled = sorted(
            indexes, key=lambda index: hashlib.md5(f"{seed}:{row_id}:{entries[index]}".encode()).hexdigest()
        )
        row[indexes if len(indexes) < min_user_interactions else shuffled[interaction_cut or len(indexes) :]] = np.nan
    scores, support = compute_similarity_matrix(measure, values, param or {}, times, window)
    lists = {}
    for i in range(len(entries)):
        scored = [
            (j, scores[i, j] * support[i, j] / (support[i, j] + shrinkage))
            for j in range(len(entries))
            if i != j and support[i, j] >= min_support and np.isfinite(scores[i, j])
            if eligible_items is None or entries[j] in eligible_items
        ]
        kept = [(j, s) for j, s in scored if (s > 0 if threshold is None else s >= threshold - 1e-13)]
        lists[i] = [(j, float(s), int(support[i, j])) for j, s in sort_by_score(kept)[:top_k]]
    return lists


def find_similar_items(rows, **options):
    matrix = Matrix(rows)
    ids = matrix.users if options.get("based_on") == "users" else matrix.items
    return [
        (ids[i], ids[j], rank, score, support)
        for i, entries in find_neighbors(matrix, **options).items()
        for rank, (j, score, support) in enumerate(entries, 1)
    ]


def recommend_items(
    rows, *, scoring="sum", top_n=10, max_history=50_000, half_life_days=None, neighbors_of=None,
    target_users=None, eligible_items=None, excluded=(), allow_seen=False, backfill=False, **model,
):  # fmt: skip
    matrix = Matrix(rows)
    user_based = model.get("based_on") == "users"
    of_candidate = neighbors_of == "candidate" or (neighbors_of is None and scoring != "sum")
    lists = find_neighbors(matrix, eligible_items=None if of_candidate or user_based else eligible_items, **model)
    weight = {(i, j): s for i, entries in lists.items() for j, s, _ in entries}
    values, expected = matrix.values, matrix.compute_baselines()
    decay = (
        0.5 ** ((matrix.times.max() - matrix.times) / 86_400 / half_life_days)
        if half_life_days
        else np.ones_like(values)
    )
    history_weights = {
        "sum": np.log2(1 + np.maximum(values, 0)),
        "weighted_mean": values,
        "baseline": values - expected,
    }[scoring]
    profile_entries = set()
    for u, history in enumerate(values):
        usable = np.flatnonzero(history > 0 if scoring == "sum" else ~np.isnan(history))
        profile_entries |= {
            (u, i) for i in sorted(usable, key=lambda i: (-matrix.times[u, i], -history[i], i))[:max_history]
        }
    popular = [c for c, count in sort_by_score(enumerate((values > 0).sum(axis=0))) if count]

    result = []
    for user in sorted(matrix.users if target_users is None else set(target_users)):
        u = matrix.users.index(user) if user in matrix.users else None
        allowed = [
            c
            for c, item in enumerate(matrix.items)
            if (allow_seen or u is None or np.isnan(values[u, c])) and (user, item) not in excluded
            if eligible_items is None or item in eligible_items
        ]
        scored, reasons = [], {}
        for c in allowed if u is not None else ():
            if user_based:
                terms = [(v, weight[u, v], (v, c)) for v in range(len(values)) if (u, v) in weight]
            else:
                neighbor_pairs = ((i, (c, i) if of_candidate else (i, c)) for i in range(len(matrix.items)))
                terms = [(i, weight[pair], (u, i)) for i, pair in neighbor_pairs if pair in weight]
            terms = [
                (source, s * decay[entry], history_weights[entry])
                for source, s, entry in terms
                if entry in profile_entries
            ]
            total, norm = sum(s * history_weight for _, s, history_weight in terms), sum(abs(s) for _, s, _ in terms)
            is_mean = len(terms) >= 2 and norm > 0
            if not terms or (scoring == "weighted_mean" and not is_mean):
                continue
            mean = total / norm if is_mean else 0
            scored.append((c, {"sum": total, "weighted_mean": mean, "baseline": expected[u, c] + mean}[scoring]))
            top_source = sort_by_score((source, s * history_weight) for source, s, history_weight in terms)[0][0]
            reasons[c] = (matrix.users if user_based else matrix.items)[top_source]
        top_items = [(c, float(score), reasons[c]) for c, score in sort_by_score(scored)[:top_n]]
        if backfill:
            top_items += [(c, 0.0, None) for c in popular if c in allowed and c not in reasons][
                : top_n - len(top_items)
            ]
        result += [(user, matrix.items[c], rank, score, reason) for rank, (c, score, reason) in enumerate(top_items, 1)]
    return result


def predict_ratings(rows, pairs, *, neighbors_used=30, prediction_damping=0.2, measure="pearson_baseline", **model):
    matrix = Matrix(rows)
    lists = find_neighbors(matrix, measure, **{"top_k": 300, **model})
    mean, user_bias, item_bias = matrix.fit_baselines()
    residuals = matrix.values - matrix.compute_baselines()
    result = {}
    for user, item in pairs:
        u = matrix.users.index(user) if user in matrix.users else None
        c = matrix.items.index(item) if item in matrix.items else None
        rating = mean + (0 if u is None else user_bias[u]) + (0 if c is None else item_bias[c])
        if u is not None and c is not None:
            if model.get("based_on") == "users":
                terms = [(s, residuals[v, c]) for v, s, _ in lists[u]]
            else:
                terms = [(s, residuals[u, j]) for j, s, _ in lists[c]]
            terms = [(s, r) for s, r in terms if not np.isnan(r)][:neighbors_used]
            if len(terms) >= 2:
                rating += sum(s * r for s, r in terms) / (sum(abs(s) for s, _ in terms) + prediction_damping)
        result[user, item] = float(np.clip(rating, np.nanmin(matrix.values), np.nanmax(matrix.values)))
    return result


def compute_ranking_metrics(lists, test, at, item_count):
    """`lists` and `test` map users to items."""
    per_user = []
    for user, relevant in test.items():
        hits = np.array([item in relevant for item in lists.get(user, [])[:at]], dtype=float)
        ranks, ideal = np.arange(1, len(hits) + 1), min(at, len(relevant))
        per_user.append(
            (
                hits.sum() / len(relevant),
                hits.sum() / at,
                (hits / np.log2(ranks + 1)).sum() / (1 / np.log2(np.arange(2, ideal + 2))).sum(),
                (hits * hits.cumsum() / ranks).sum() / ideal,
                hits.any(),
            )
        )
    metrics = dict(zip(("recall", "precision", "ndcg", "map", "hit_rate"), np.mean(per_user, axis=0), strict=True))
    return metrics | {"coverage": len({item for user in test for item in lists.get(user, [])[:at]}) / item_count}
