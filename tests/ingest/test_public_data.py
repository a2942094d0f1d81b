"""Tests on the public data sets in the directory SSNM_SHARED."""

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def test_online_retail_counts_account_for_every_row(duckdb_engine, shared):
    retail = shared / "data/online-retail"
    counts = duckdb_engine.run(retail / "transactions.csv.gz", top_n=0).counts
    # Quantities are summed, so the pairs that were returned in full are not positive.
    frame = pd.read_csv(retail / "transactions.csv.gz").dropna(subset="CustomerID")
    assert counts["interactions_not_positive"] == (frame.groupby(["CustomerID", "StockCode"]).Quantity.sum() <= 0).sum()
    assert (counts["rows_read"], counts["dropped_no_user"], counts["interactions"]) == (
        541_909,
        135_080,
        267_615,
    )
    assert counts["rows_read"] == counts["rows_dropped"] + counts["rows_merged"] + counts["interactions"]


def test_daily_directory_yields_the_same_results_on_both_engines(spark, duckdb_engine, shared):
    options = {"value_col": "Quantity", "time_col": "InvoiceDate", "top_k": 5, "since": "2010-12-02"}
    on_spark, on_duckdb = (
        harness.run(shared / "data/online-retail/by-day", **options) for harness in (spark, duckdb_engine)
    )
    assert on_spark.counts["rows_read"] == on_duckdb.counts["rows_read"]
    assert [row[:3] for row in on_spark.similar] == [row[:3] for row in on_duckdb.similar]
    assert [row[:3] for row in on_spark.recommendations] == [row[:3] for row in on_duckdb.recommendations]


@pytest.mark.parametrize(
    ("path", "row_count"), [("movielens-small/ratings.csv", 100_836), ("lastfm/user_artists.dat", 92_834)]
)
def test_defaults_outperform_the_popularity_baseline(duckdb_engine, shared, path, row_count):
    result = duckdb_engine.call_api("evaluate", shared / "data" / path, split="random")
    assert result.counts["training_interactions"] + result.counts["test_pairs"] == row_count
    assert result.metrics["recall"] > result.baseline["recall"]
