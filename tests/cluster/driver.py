"""A Spark application for the cluster tests. Usage: driver.py SCENARIO MASTER METASTORE SCHEMA"""

import json
import logging
import sys

from pyspark.sql import SparkSession

import ssnm_sql

scenario, master, metastore, schema = sys.argv[1:]
settings = {
    "spark.hadoop.hive.metastore.uris": metastore,
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master(master).config(map=settings).enableHiveSupport().getOrCreate()
spark.sparkContext.setLogLevel("OFF")


def run_job(**options):
    return ssnm_sql.run("shop.orders", session=spark, schema=schema, **options)


def publish_repeatedly():
    for number in range(int(input())):
        run_job(measure=("jaccard", "dice")[number % 2], scoring="sum", keep_runs=2)


class FailureInjector(logging.Handler):
    """Raises EngineError when the end of `step` is logged."""

    step = None

    def emit(self, record):
        if getattr(record, "step", None) == self.step and hasattr(record, "seconds"):
            raise ssnm_sql.EngineError("injected")


def fail_at_every_step():
    """Fail one run after each step, and finally let one succeed. After each run, wait for a line on stdin."""
    steps = list(run_job().step_seconds)
    logger, injector = logging.getLogger("ssnm_sql"), FailureInjector()
    logger.setLevel(logging.INFO)
    logger.addHandler(injector)
    for step in [*steps, None]:
        injector.step = step
        try:
            print(json.dumps({"step": step, "run_id": run_job().run_id}), flush=True)
        except ssnm_sql.EngineError:
            print(json.dumps({"step": step}), flush=True)
        input()


globals()[scenario]()
