"""Runs one implementation of the compared job: binary cosine, the top 50 per item, and the top 10 per user.

Usage: implementations.py NAME INPUT OUTPUT_DIRECTORY. library_comparison.py starts one such process per measurement.
It writes similar_items.parquet, and updates metrics.json at the start and the end of each stage.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import urlopen

TOP_K, TOP_N = 50, 10
# The settings with which ssnm-sql starts a local Spark, as passed by library_comparison.py.
SPARK_SETTINGS = json.loads(os.environ.get("BENCHMARK_SPARK_SETTINGS", "{}"))
IMPLEMENTATION_NAME, INPUT_PATH, OUTPUT_DIRECTORY = sys.argv[1], sys.argv[2], Path(sys.argv[3])
# The textbook self-join: one row (i, j, similarity) per pair with i < j.
UPPER_TRIANGLE_QUERY = """
    with norms as (select item_id, sqrt(count(*)) as norm from interactions group by item_id),
        counts as (
            select a.item_id as i, b.item_id as j, count(*) as dot
            from interactions as a join interactions as b on a.user_id = b.user_id and a.item_id < b.item_id
            group by 1, 2
        )
    select /*+ broadcast(a, b) */ i, j, dot / (a.norm * b.norm) as similarity
    from counts join norms as a on a.item_id = i join norms as b on b.item_id = j
"""

metrics: dict[str, float] = {}


def record_metrics(**values: float) -> None:
    """Add `values` to metrics.json."""
    metrics.update(values)
    (OUTPUT_DIRECTORY / "metrics.json").write_text(json.dumps(metrics))


@contextmanager
def time_stage(name: str) -> Iterator[None]:
    """Record the start time and the duration of the stage `name`."""
    start_time = time.time()
    record_metrics(**{f"{name}_start_time": start_time})
    yield
    record_metrics(**{name: time.time() - start_time})


def start_spark() -> Any:
    """Start a session with the same settings for every implementation. Its UI serves the shuffle metrics."""
    with time_stage("start"):
        from pyspark.sql import SparkSession

        settings = {
            **SPARK_SETTINGS,
            "spark.driver.maxResultSize": "4g",
            "spark.sql.warehouse.dir": str(OUTPUT_DIRECTORY / "tables"),
            "spark.local.dir": str(OUTPUT_DIRECTORY / "spill"),
            "spark.ui.showConsoleProgress": "false",
        }
        spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
        spark.sql("select 1").collect()
    return spark


def fetch_shuffle_bytes(spark: Any, descriptions: tuple[str, ...] = ()) -> int:
    """Return the shuffle bytes written in `spark` by the stages with these `descriptions`, by default all."""
    context = spark.sparkContext
    with urlopen(f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/stages") as response:
        stages = json.load(response)
    return sum(
        stage["shuffleWriteBytes"] for stage in stages if not descriptions or stage.get("description") in descriptions
    )


@contextmanager
def measure_similarity_stage(spark: Any) -> Iterator[None]:
    """Record the duration of the similarity stage, and the bytes that it shuffles in `spark`."""
    initial_bytes = fetch_shuffle_bytes(spark)
    with time_stage("similarity"):
        yield
    record_metrics(shuffle_bytes=fetch_shuffle_bytes(spark) - initial_bytes)


def encode_interactions(spark: Any) -> Any:
    """Return the input with dense integer ids, cached in `spark`, so that the similarity stage excludes this work."""
    with time_stage("prepare"):
        spark.read.parquet(INPUT_PATH).createOrReplaceTempView("input")
        interactions = spark.sql(
            """
            with users as (select user_id, row_number() over (order by user_id) - 1 as u from input group by 1),
                items as (select item_id, row_number() over (order by item_id) - 1 as i from input group by 1)
            select u as user_id, i as item_id, 1e0 as rating
            from input join users using (user_id) join items using (item_id)
            """
        )
        interactions = interactions.repartition(4 * spark.sparkContext.defaultParallelism).cache()
        interactions.count()
    return interactions


def write_top_neighbors(spark: Any, triangle_query: str) -> None:
    """Mirror the rows (i, j, similarity) of `triangle_query` in `spark`, and write the top TOP_K per item."""
    spark.sql(
        f"""
        with triangle as ({triangle_query}),
            pairs as (select inline(array(struct(i, j), struct(j as i, i as j))), similarity from triangle),
            ranked_pairs as (
                select *, row_number() over (partition by i order by similarity desc, j) as rank from pairs
            )
        select i, j, similarity from ranked_pairs where rank <= {TOP_K}
        """
    ).write.parquet(str(OUTPUT_DIRECTORY / "similar_items.parquet"))


def run_ssnm_sql(engine: str, **options: Any) -> None:
    """Run ssnm-sql on `engine`, with `options` in addition to those that define the job."""
    session = start_spark() if engine == "spark" else None
    import ssnm_sql

    options |= {"binary": True, "measure": "cosine", "top_k": TOP_K, "top_n": TOP_N, "interaction_cut": 0}
    options |= {"scoring": "sum", "min_support": 1}
    step_seconds = ssnm_sql.run(INPUT_PATH, session=session, output=OUTPUT_DIRECTORY, **options).step_seconds
    record_metrics(
        prepare=step_seconds["read"] + step_seconds["merge"],
        similarity=step_seconds["cut"] + step_seconds["similarities"],
        recommendation=step_seconds["recommendations"],
    )
    if session:
        record_metrics(shuffle_bytes=fetch_shuffle_bytes(session, ("ssnm-sql: cut", "ssnm-sql: similarities")))


def run_plain_spark() -> None:
    """Run the textbook self-join on Spark."""
    spark = start_spark()
    encode_interactions(spark).createOrReplaceTempView("interactions")
    with measure_similarity_stage(spark):
        write_top_neighbors(spark, UPPER_TRIANGLE_QUERY)


def run_plain_duckdb() -> None:
    """Run the textbook self-join on DuckDB."""
    import duckdb

    duckdb.execute(f"set temp_directory = '{OUTPUT_DIRECTORY}/spill'")
    with time_stage("prepare"):
        duckdb.execute(
            "create table interactions as select dense_rank() over (order by user_id)::int as user_id, "
            f"dense_rank() over (order by item_id)::int as item_id from '{INPUT_PATH}'"
        )
    with time_stage("similarity"):
        duckdb.execute(
            f"""
            create table similar_items as
            with triangle as materialized ({UPPER_TRIANGLE_QUERY})
            from (from triangle union all select j, i, similarity from triangle)
            qualify row_number() over (partition by i order by similarity desc, j) <= {TOP_K}
            """
        )
    duckdb.execute(f"copy similar_items to '{OUTPUT_DIRECTORY}/similar_items.parquet'")


def run_replay() -> None:
    """Run RePlay's ItemKNN."""
    spark = start_spark()
    from replay.data import Dataset, FeatureHint, FeatureInfo, FeatureSchema, FeatureType
    from replay.models import ItemKNN
    from replay.utils.session_handler import State

    State(spark)
    schema = FeatureSchema(
        [
            FeatureInfo("user_id", FeatureType.CATEGORICAL, FeatureHint.QUERY_ID),
            FeatureInfo("item_id", FeatureType.CATEGORICAL, FeatureHint.ITEM_ID),
            FeatureInfo("rating", FeatureType.NUMERICAL, FeatureHint.RATING),
        ]
    )
    dataset = Dataset(schema, encode_interactions(spark), check_consistency=False, categorical_encoded=True)
    model = ItemKNN(num_neighbours=TOP_K)
    with measure_similarity_stage(spark):
        model.fit(dataset)
    model.similarity.write.parquet(str(OUTPUT_DIRECTORY / "similar_items.parquet"))
    with time_stage("recommendation"):
        model.predict(dataset, k=TOP_N, recs_file_path=str(OUTPUT_DIRECTORY / "recommendations.parquet"))


def run_mllib() -> None:
    """Run MLlib's columnSimilarities."""
    spark = start_spark()
    interactions = encode_interactions(spark)
    with measure_similarity_stage(spark):
        from pyspark.mllib.linalg.distributed import CoordinateMatrix

        similarities = CoordinateMatrix(interactions.rdd.map(tuple)).toRowMatrix().columnSimilarities()
        # Read the entries inside the JVM, so that no pair is serialized to Python.
        java_matrix = similarities._java_matrix_wrapper._java_model
        entries = spark._jvm.org.apache.spark.mllib.api.python.PythonMLLibAPI().getMatrixEntries(java_matrix)
        entries.createOrReplaceTempView("entries")
        write_top_neighbors(spark, "select i, j, value as similarity from entries")


def run_in_memory_library(library: str) -> None:
    """Run `library`, which is "implicit", "similaripy" or "sparse_dot_topn"."""
    import numpy as np
    import pandas as pd
    from scipy.sparse import csr_matrix

    with time_stage("prepare"):
        interactions = pd.read_parquet(INPUT_PATH, columns=["user_id", "item_id"]).dropna().drop_duplicates()
        user_indices, user_ids = pd.factorize(interactions.user_id, sort=True)
        item_indices, item_ids = pd.factorize(interactions.item_id, sort=True)
        matrix = csr_matrix((np.ones(len(interactions)), (user_indices, item_indices)))
    with time_stage("similarity"):
        # The libraries return each item as its own nearest neighbor, hence TOP_K + 1.
        if library == "implicit":
            from implicit.nearest_neighbours import CosineRecommender

            model = CosineRecommender(K=TOP_K + 1)
            model.fit(matrix, show_progress=False)
            neighbors = model.similarity.tocoo()
        elif library == "similaripy":
            import similaripy

            neighbors = similaripy.cosine(matrix.T.tocsr(), k=TOP_K + 1, verbose=False).tocoo()
        else:
            from sparse_dot_topn import sp_matmul_topn

            normalized = matrix.multiply(1 / np.sqrt(matrix.sum(axis=0))).tocsr()
            neighbors = sp_matmul_topn(normalized.T.tocsr(), normalized, TOP_K + 1, n_threads=os.cpu_count()).tocoo()
    pairs = pd.DataFrame({"i": item_ids[neighbors.row], "j": item_ids[neighbors.col], "similarity": neighbors.data})
    is_kept = (neighbors.row != neighbors.col) & (neighbors.data > 0)
    pairs[is_kept].to_parquet(OUTPUT_DIRECTORY / "similar_items.parquet")
    if library == "sparse_dot_topn":
        # It cannot exclude a user's own items from the recommendations.
        return
    with time_stage("recommendation"):
        if library == "implicit":
            item_indices, scores = model.recommend(np.arange(len(user_ids)), matrix, N=TOP_N)
            user_indices = np.repeat(np.arange(len(user_ids)), TOP_N)
            item_indices, scores = item_indices.ravel(), scores.ravel()
        else:
            top_scores = similaripy.dot_product(
                matrix, neighbors.tocsr(), k=TOP_N, filter_cols=matrix, verbose=False
            ).tocoo()
            user_indices, item_indices, scores = top_scores.row, top_scores.col, top_scores.data
        lists = pd.DataFrame({"user_id": user_ids[user_indices], "item_id": item_ids[item_indices], "score": scores})
        lists[scores > 0].to_parquet(OUTPUT_DIRECTORY / "recommendations.parquet")


IMPLEMENTATIONS = {
    "ssnm-spark": partial(run_ssnm_sql, "spark"),
    "ssnm-spark-sql": partial(run_ssnm_sql, "spark", plan="broadcast"),
    "ssnm-spark-shuffle": partial(run_ssnm_sql, "spark", plan="shuffle"),
    "ssnm-duckdb": partial(run_ssnm_sql, "duckdb"),
    "plain-spark": run_plain_spark,
    "plain-duckdb": run_plain_duckdb,
    "replay": run_replay,
    "mllib": run_mllib,
    "implicit": partial(run_in_memory_library, "implicit"),
    "similaripy": partial(run_in_memory_library, "similaripy"),
    "sparse_dot_topn": partial(run_in_memory_library, "sparse_dot_topn"),
}

if __name__ == "__main__":
    IMPLEMENTATIONS[IMPLEMENTATION_NAME]()
