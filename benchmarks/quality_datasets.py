"""The public datasets of the quality benchmark, split into training and test rows independently of ssnm-sql."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

# The training rows and the test rows.
Split = tuple[pd.DataFrame, pd.DataFrame]
PAIR_COLUMNS = ["user_id", "item_id"]


@dataclass(frozen=True)
class BenchmarkCase:
    """A dataset and the task on it."""

    load_split: Callable[[], Split]
    top_n: int
    # The flags that define the task. They are the same for the defaults and for tuning.
    flags: tuple[str, ...] = ()
    # Selects the training rows whose items must not be recommended to the same user.
    select_exclusions: Callable[[pd.DataFrame], pd.DataFrame] = lambda training: training
    # Additional runs of ssnm-sql by label, each with the flags that replace `flags`.
    variants: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The flags with which `tune` splits the training rows in the same way as the test split.
    validation_flags: tuple[str, ...] = ()


def _get_data_path(relative_path: str) -> Path:
    return Path(os.environ["SSNM_SHARED"]) / "data" / relative_path


def _split_last_timestamp(rows: pd.DataFrame) -> Split:
    timestamps = rows.groupby("user_id").timestamp
    is_test = (rows.timestamp == timestamps.transform("max")) & (rows.timestamp > timestamps.transform("min"))
    return rows[~is_test], rows[is_test]


def load_published_split(name: str) -> Split:
    """Return the split that the dataset `name` is distributed with."""
    directory = _get_data_path(name)
    return pd.read_parquet(directory / "train.parquet"), pd.read_parquet(directory / "test.parquet")


def load_retail() -> Split:
    """Return Online Retail, with the last 30 days as test rows."""
    names = {"CustomerID": "user_id", "StockCode": "item_id", "Quantity": "quantity", "InvoiceDate": "timestamp"}
    path = _get_data_path("online-retail/transactions.csv.gz")
    rows = pd.read_csv(path, usecols=list(names), dtype={"StockCode": str}, parse_dates=["InvoiceDate"])
    rows = rows.rename(columns=names).query("user_id.notna() and quantity > 0").astype({"user_id": int})
    is_test = rows.timestamp > rows.timestamp.max() - pd.Timedelta(days=30)
    return rows[~is_test], rows[is_test]


def load_amazon(category: str) -> Split:
    """Return the Amazon reviews of `category`, with each user's last item as the test row."""
    rows = pd.read_parquet(_get_data_path(f"amazon-{category}/sequences.parquet"))
    return _split_last_timestamp(rows.rename(columns={"position": "timestamp"}))


def load_movielens() -> Split:
    """Return MovieLens, with the ratings at each user's last timestamp as test rows."""
    rows = pd.read_csv(_get_data_path("movielens-small/ratings.csv"))
    rows = rows.rename(columns={"userId": "user_id", "movieId": "item_id"})
    return _split_last_timestamp(rows.assign(timestamp=pd.to_datetime(rows.timestamp, unit="s")))


def load_tafeng() -> Split:
    """Return Ta Feng, with basket numbers as timestamps."""
    training, test = load_published_split("tafeng")
    return training.drop(columns="basket_id").rename(columns={"basket_no": "timestamp"}), test


def _create_repurchase_case(load_split: Callable[[], Split]) -> BenchmarkCase:
    return BenchmarkCase(
        load_split,
        top_n=10,
        flags=("--allow-seen",),
        select_exclusions=lambda training: training[:0],
        variants={"--only-seen": ("--only-seen",)},
    )


ACTION_FLAGS = ("--action-col", "action", "--target-action", "buy")
PURCHASES_ONLY_VARIANT = {"purchases only": ("--where", "action = 'buy'")}
LAST_SPLIT_FLAGS = ("--split", "last")
CASES = {
    "retail": BenchmarkCase(
        load_retail,
        top_n=10,
        flags=("--backfill", "trending"),
        validation_flags=("--split", "time", "--test-share", "0.15"),
    ),
    "gowalla": BenchmarkCase(
        partial(load_published_split, "gowalla"), top_n=20, validation_flags=("--test-share", "0.1")
    ),
    "beauty": BenchmarkCase(partial(load_amazon, "beauty"), top_n=10, validation_flags=LAST_SPLIT_FLAGS),
    "sports": BenchmarkCase(partial(load_amazon, "sports"), top_n=10, validation_flags=LAST_SPLIT_FLAGS),
    "movielens": BenchmarkCase(load_movielens, top_n=20, validation_flags=LAST_SPLIT_FLAGS),
    "taobao": BenchmarkCase(
        partial(load_published_split, "taobao"),
        top_n=10,
        flags=ACTION_FLAGS,
        select_exclusions=lambda training: training[training.action == "buy"],
        variants=PURCHASES_ONLY_VARIANT,
    ),
    "taobao-untouched": BenchmarkCase(
        partial(load_published_split, "taobao"), top_n=10, flags=ACTION_FLAGS, variants=PURCHASES_ONLY_VARIANT
    ),
    "tafeng": _create_repurchase_case(load_tafeng),
    "retail-again": _create_repurchase_case(load_retail),
}
