"""Runs Python functions in Spark tasks, and probes whether the executors can run a kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from sqlglot import exp

from ssnm_sql import kernel
from ssnm_sql.engines.spark import probe
from ssnm_sql.engines.spark.client import SparkClient
from ssnm_sql.errors import EngineError

MAX_PROBE_TASKS = 16
# With this many candidate keys per partition, every partition is almost certain to get one.
CANDIDATE_KEYS_PER_PARTITION = 30


@dataclass(frozen=True)
class Executors:
    """The result of probing the executors."""

    # Why they cannot run a kernel, as a clause that follows "because". Empty if they can.
    unavailable_reason: str = ""
    # The memory of one task outside the JVM.
    task_bytes: int = 0


class SparkTasks:
    """Runs Python functions on the executors of `client`."""

    def __init__(self, client: SparkClient) -> None:
        self.client = client

    @cached_property
    def executors(self) -> Executors:
        """The capabilities of the executors, which are probed on first use."""
        for package in ("pyarrow", "pandas"):
            if find_spec(package) is None:
                return Executors(f"the driver has no {package}")
        task_count = min(self.client.count_running_cores(), MAX_PROBE_TASKS)
        query = f"select * from range(0, {task_count}, 1, {task_count})"
        try:
            view = self.map_partitions("machines", query, probe.describe_machine, probe.MACHINE_SCHEMA)
            machines = self.client.run_statement(f"select * from {self.client.format_table_name(view)}")
        except EngineError as error:
            return Executors(f"the executors' Python (PYSPARK_PYTHON) fails with pyarrow: {error.reason.rstrip('.')}")
        except ImportError as error:
            return Executors(f"pyspark on the driver lacks a dependency: {str(error).rstrip('.')}")
        if not all(machine["has_numba"] for machine in machines):
            return Executors("the executors' Python (PYSPARK_PYTHON) cannot import Numba")
        task_bytes = min(
            self.client.resources.get_task_python_bytes(machine["machine_bytes"], machine["machine_cores"])
            for machine in machines
        )
        return Executors(task_bytes=task_bytes)

    def disable(self, reason: str) -> None:
        """Report the executors as unavailable because of `reason`, for the rest of the job."""
        self.executors = Executors(reason)

    def find_partition_keys(self, partition_count: int) -> list[int]:
        """Return, for each of `partition_count` partitions, an integer that hash partitioning assigns to it."""
        max_key = CANDIDATE_KEYS_PER_PARTITION * partition_count
        (row,) = self.client.run_statement(
            f"select transform(sequence(0, {max_key}), candidate -> pmod(hash(candidate), {partition_count})) "
            "as partition_indexes from values (0)"
        )
        keys_by_partition = {partition: key for key, partition in enumerate(row["partition_indexes"])}
        # A partition without a match gets a unique negative key. Its tile may then share a task with another tile.
        return [keys_by_partition.get(partition, -1 - partition) for partition in range(partition_count)]

    def map_partitions(
        self, name: str, query: str, task: Callable[[Iterator[Any]], Iterator[Any]], output_schema: str
    ) -> exp.Table:
        """Return a temporary view `name` of the Arrow batches that `task` yields for each partition of `query`.

        `output_schema` declares their columns as DDL.
        """
        view = self.client.reserve_temporary_view(name)
        register_task_modules()
        with self.client.use_session(query) as session:
            session.sql(query).mapInArrow(task, output_schema).createOrReplaceTempView(view.name)
        return view


def register_task_modules() -> None:
    """Serialize the code of `kernel` and `probe` with each task, so that the executors do not need ssnm-sql."""
    from pyspark import cloudpickle

    for module in (kernel, probe):
        cloudpickle.register_pickle_by_value(module)  # type: ignore[no-untyped-call]
