"""The datasets of the speed benchmarks: two public ones, and seeded synthetic ones with long tails and clusters."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

DATA_DIRECTORY = Path(__file__).parent / "data"
USERS_PER_BATCH = 5000
CLUSTER_COUNT = 40
# The probability that an item is drawn from the user's own cluster.
IN_CLUSTER_PROBABILITY = 0.6


@dataclass(frozen=True)
class DatasetShape:
    """The parameters of a synthetic dataset."""

    user_count: int
    item_count: int
    # History lengths are log-normal with this median and sigma.
    median_length: float
    length_sigma: float
    # The item of popularity rank r is drawn with weight 1 / (r + rank_offset).
    rank_offset: float
    min_length: int = 1
    has_text_ids: bool = False


SHAPES = {
    "dense": DatasetShape(6000, 3700, median_length=103, length_sigma=1.0, rank_offset=30, min_length=20),
    "shop": DatasetShape(500_000, 100_000, median_length=6, length_sigma=1.0, rank_offset=20, has_text_ids=True),
    "paper": DatasetShape(5000, 136_736, median_length=163, length_sigma=1.35, rank_offset=50, min_length=10),
    # No plan is tuned to these two shapes.
    "marketplace": DatasetShape(1_000_000, 8_000_000, median_length=9, length_sigma=1.0, rank_offset=400_000),
    "films": DatasetShape(
        5000, 9000, median_length=13, length_sigma=0.9, rank_offset=8, min_length=2, has_text_ids=True
    ),
}
PUBLIC_DATASET_QUERIES = {
    "gowalla": "select user_id, item_id, 1 as rating from '{}/data/gowalla/train.parquet'",
    "retail": (
        "select distinct CustomerID as user_id, StockCode as item_id, 1 as rating "
        "from read_csv('{}/data/online-retail/transactions.csv.gz', all_varchar = true) where CustomerID is not null"
    ),
}


def ensure_dataset(name: str) -> Path:
    """Return the path of the dataset `name`, creating it if necessary. `paper-50000` is `paper` with 50,000 users."""
    path = DATA_DIRECTORY / f"{name}.parquet"
    if path.exists():
        return path
    DATA_DIRECTORY.mkdir(exist_ok=True)
    temporary_path = path.with_suffix(".tmp")
    if name in PUBLIC_DATASET_QUERIES:
        duckdb.sql(PUBLIC_DATASET_QUERIES[name].format(os.environ["SSNM_SHARED"])).write_parquet(str(temporary_path))
    else:
        shape_name, _, user_count = name.partition("-")
        shape = SHAPES[shape_name]
        generate_dataset(replace(shape, user_count=int(user_count or shape.user_count)), temporary_path)
    temporary_path.rename(path)
    return path


def ensure_cut_dataset(name: str, interaction_cut: int) -> Path:
    """Return the path of the dataset `name` with at most `interaction_cut` rows per user, or all rows if that is 0.

    Libraries that have no interaction cut then do the same work as ssnm-sql.
    """
    if not interaction_cut:
        return ensure_dataset(name)
    path = DATA_DIRECTORY / f"{name}.cut{interaction_cut}.parquet"
    if not path.exists():
        rank = "row_number() over (partition by user_id order by md5(concat('0:', user_id, ':', item_id)))"
        duckdb.sql(f"from '{ensure_dataset(name)}' qualify {rank} <= {interaction_cut}").write_parquet(str(path))
    return path


def generate_dataset(shape: DatasetShape, path: Path, seed: int = 0) -> None:
    """Write ratings of this `shape`, drawn with `seed`, to the Parquet file `path`."""
    generator = np.random.default_rng(seed)
    item_biases = generator.normal(0, 0.5, shape.item_count)
    # The permutation makes ids independent of popularity.
    item_ids = generator.permutation(shape.item_count).astype(np.int32)
    id_type = pa.string() if shape.has_text_ids else pa.int32()
    schema = pa.schema({"user_id": id_type, "item_id": id_type, "rating": pa.int8()})
    with pq.ParquetWriter(path, schema) as writer:
        for first_user in range(0, shape.user_count, USERS_PER_BATCH):
            batch_size = min(USERS_PER_BATCH, shape.user_count - first_user)
            user_clusters = generator.integers(CLUSTER_COUNT, size=batch_size)
            users, items = _sample_histories(generator, shape, user_clusters)
            user_biases = generator.normal(0, 0.4, batch_size)
            affinities = 0.8 * (items % CLUSTER_COUNT == user_clusters[users]) + user_biases[users]
            noise = generator.normal(0, 0.8, len(users))
            ratings = np.clip(np.rint(3.1 + item_biases[items] + affinities + noise), 1, 5)
            ids = [(users + first_user).astype(np.int32), item_ids[items]]
            if shape.has_text_ids:
                ids = [np.char.mod("customer-%08d", ids[0]), np.char.mod("SKU-%07d", ids[1])]
            writer.write_table(pa.table([*ids, ratings.astype(np.int8)], schema=schema))


def _sample_histories(
    generator: np.random.Generator, shape: DatasetShape, user_clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return distinct (user index, item rank) pairs. Each history is oversampled, deduplicated and truncated."""
    lengths = np.rint(generator.lognormal(np.log(shape.median_length), shape.length_sigma, len(user_clusters)))
    lengths = np.clip(lengths, shape.min_length, shape.item_count // 2).astype(np.int64)
    users = np.repeat(np.arange(len(user_clusters)), 3 * lengths)
    quantiles = generator.random(len(users))
    ranks = (shape.rank_offset * ((shape.item_count / shape.rank_offset + 1) ** quantiles - 1)).astype(np.int64)
    cluster_ranks = ranks - ranks % CLUSTER_COUNT + user_clusters[users]
    is_in_cluster = (generator.random(len(users)) < IN_CLUSTER_PROBABILITY) & (cluster_ranks < shape.item_count)
    items = np.where(is_in_cluster, cluster_ranks, ranks)
    first_occurrences = np.sort(np.unique(users * shape.item_count + items, return_index=True)[1])
    users, items = users[first_occurrences], items[first_occurrences]
    is_kept = np.arange(len(users)) - np.searchsorted(users, users) < lengths[users]
    return users[is_kept], items[is_kept]
