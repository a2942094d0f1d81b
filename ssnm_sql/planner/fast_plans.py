"""Selects the fast plan for the engine and runs it."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.engines.duckdb.engine import DuckDBEngine
from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.errors import EngineError
from ssnm_sql.kernel.program import KernelError
from ssnm_sql.planner.duckdb_blocks import run_duckdb_plan
from ssnm_sql.planner.join import RankedTable, TopKJoin
from ssnm_sql.planner.native_duckdb import run_native_on_duckdb
from ssnm_sql.planner.native_spark import run_native_on_spark
from ssnm_sql.planner.spark_blocks import run_spark_sql_plan
from ssnm_sql.workspace import Workspace

log = logging.getLogger("ssnm_sql")

Plan = Callable[[TopKJoin, PlanOptions], RankedTable]


def run_fast_plan(workspace: Workspace, join: TopKJoin, options: PlanOptions) -> RankedTable:
    """Materialize the top k of `join`. The engine's SQL plan is the fallback for the native plan."""
    engine = workspace.engine
    run_native: Plan
    run_sql: Plan
    if isinstance(engine, DuckDBEngine):
        run_native, run_sql = (partial(plan, workspace, engine) for plan in (run_native_on_duckdb, run_duckdb_plan))
    else:
        assert isinstance(engine, SparkEngine)
        engine.sizing.expect_many_pairs()
        run_native, run_sql = (partial(plan, workspace, engine) for plan in (run_native_on_spark, run_spark_sql_plan))
    if options.plan not in ("auto", "native"):
        return run_sql(join, options)
    try:
        return run_native(join, options)
    except KernelError as error:
        cause = str(error)
        if options.plan == "native":
            log.warning("Ignoring --plan native, because %s.", cause)
    except EngineError as error:
        if options.plan == "native":
            raise
        # For example, spark.executor.pyspark.memory limits the address space, which the memory estimate cannot predict.
        cause = f"a native stage failed: {error.reason.rstrip('.')}"
        log.warning("Falling back to SQL, because %s.", cause)
        if isinstance(engine, SparkEngine):
            engine.tasks.disable(cause)
    return replace(run_sql(join, replace(options, plan="auto")), reason=f"not native, because {cause}")
