"""Estimates the cores and the memory of a Spark application from its settings."""

import re
from collections.abc import Callable
from dataclasses import dataclass

BYTES_PER_UNIT = {"b": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
ASSUMED_WORKER_CORES = 16
# For dynamic allocation without a maximum. This equals Spark's default number of shuffle partitions.
ASSUMED_CLUSTER_CORES = 200
# The default of spark.dynamicAllocation.maxExecutors.
UNLIMITED_EXECUTORS = 2**31 - 1
# A container's minimum memory overhead, which the JVM itself is assumed to use.
JVM_OVERHEAD_BYTES = 384 * 2**20


def parse_size_bytes(text: str, default_unit: str = "m") -> int:
    """Return the bytes in a size `text` such as "2g", or 0 if it is invalid. A bare number is in `default_unit`."""
    match = re.match(r"(\d+)\s*([kmgtb]?)", text.lower())
    return int(match[1]) * BYTES_PER_UNIT[match[2] or default_unit] if match else 0


@dataclass(frozen=True)
class Resources:
    """The resources of an application. A setting that is unset or hidden is assumed to have Spark's default."""

    get_setting: Callable[[str], str | None]
    count_running_cores: Callable[[], int]

    @property
    def is_local(self) -> bool:
        return bool(re.match(r"local($|\[)", self.get_setting("spark.master") or ""))

    @property
    def _is_standalone(self) -> bool:
        return (self.get_setting("spark.master") or "").startswith("spark:")

    def count_cores(self) -> int:
        """Return the number of cores, including those that dynamic allocation can still add."""
        running_cores = self.count_running_cores()
        if self.is_local or (self.get_setting("spark.dynamicAllocation.enabled") or "").lower() != "true":
            return running_cores
        max_executors = int(self.get_setting("spark.dynamicAllocation.maxExecutors") or UNLIMITED_EXECUTORS)
        if max_executors >= UNLIMITED_EXECUTORS:
            return max(running_cores, ASSUMED_CLUSTER_CORES)
        return max(running_cores, max_executors * int(self.get_setting("spark.executor.cores") or 1))

    def get_min_heap_bytes(self) -> int:
        """Return the smaller of the driver's heap and an executor's heap."""
        return min(self._get_size_bytes("spark.driver.memory", "1g"), self._get_executor_heap_bytes())

    def get_task_heap_bytes(self) -> int:
        """Return one task's share of an executor's heap."""
        return self._get_executor_heap_bytes() // self._count_tasks_per_executor()

    def get_max_result_bytes(self) -> float:
        """Return the size that the driver may collect at once, which also limits a broadcast."""
        return self._get_size_bytes("spark.driver.maxResultSize", "1g", "b") or float("inf")

    def get_task_python_bytes(self, machine_bytes: int, machine_cores: int) -> int:
        """Return one task's memory outside the JVM, on a machine with `machine_bytes` and `machine_cores`."""
        heap_bytes = self._get_executor_heap_bytes()
        if reserved_bytes := self._get_size_bytes("spark.executor.pyspark.memory"):
            return reserved_bytes // self._count_tasks_per_executor()
        if self.is_local or self._is_standalone:
            # No limit is enforced, so a task gets one core's share of the remaining memory, up to the heap size.
            return max(0, min(heap_bytes, (machine_bytes - heap_bytes) // machine_cores))
        overhead_factor = float(self.get_setting("spark.executor.memoryOverheadFactor") or 0.1)
        overhead_bytes = self._get_size_bytes("spark.executor.memoryOverhead") or int(heap_bytes * overhead_factor)
        return max(0, overhead_bytes - JVM_OVERHEAD_BYTES) // self._count_tasks_per_executor()

    def _count_tasks_per_executor(self) -> int:
        if self.is_local:
            return self.count_running_cores()
        # By default an executor has one core or, on a standalone cluster, all cores of its worker.
        default_cores = min(self.count_running_cores(), ASSUMED_WORKER_CORES) if self._is_standalone else 1
        return int(self.get_setting("spark.executor.cores") or default_cores)

    def _get_executor_heap_bytes(self) -> int:
        return self._get_size_bytes("spark.driver.memory" if self.is_local else "spark.executor.memory", "1g")

    def _get_size_bytes(self, key: str, default: str = "0", default_unit: str = "m") -> int:
        return parse_size_bytes(self.get_setting(key) or default, default_unit)
