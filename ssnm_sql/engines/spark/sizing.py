"""Adapts a session's settings to the size of the job's input."""

from contextlib import ExitStack
from functools import cached_property
from math import ceil

from ssnm_sql.engines.spark.client import SparkClient
from ssnm_sql.engines.spark.resources import parse_size_bytes
from ssnm_sql.engines.spark.runtime import is_connect_session

SHUFFLE_PARTITIONS_KEY = "spark.sql.shuffle.partitions"
# While this setting is true, Spark fails to checkpoint some unions.
CONSTRAINT_PROPAGATION_KEY = "spark.sql.constraintPropagation.enabled"
BROADCAST_THRESHOLD_KEY = "spark.sql.autoBroadcastJoinThreshold"
DEFAULT_BROADCAST_BYTES = 10 * 2**20
# Spark estimates a table's size from its files, but compressed keys need far more memory in a hash table.
HEAP_BYTES_PER_BROADCAST_BYTE = 400
ROWS_PER_PARTITION = 500_000
MAX_CHECKPOINT_ROWS = 1_500_000
MAX_TINY_ROWS = 10_000
# Interpreting a tiny input is faster than generating code for it. These settings also make each statement one job.
TINY_INPUT_SETTINGS = {
    "spark.sql.adaptive.enabled": "false",
    BROADCAST_THRESHOLD_KEY: "-1",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
}


class Sizing:
    """Tracks the largest input of a job, and keeps the settings of `client` suited to it."""

    def __init__(self, client: SparkClient) -> None:
        self.client = client
        # The number of rows in the largest input so far.
        self.row_count = 0
        # Whether work tables are local checkpoints in memory instead of stored tables.
        self.uses_checkpoints = False
        self._active_settings = ExitStack()

    def set_expected_rows(self, row_count: int) -> None:
        """Apply the settings for an input of `row_count` rows, unless a larger input has been declared."""
        if row_count <= self.row_count:
            return
        self.row_count = row_count
        self._active_settings.close()
        is_tiny = row_count <= MAX_TINY_ROWS
        settings = {}
        if not self._has_explicit_partitions:
            settings[SHUFFLE_PARTITIONS_KEY] = str(1 if is_tiny else self.get_partition_count())
        settings |= TINY_INPUT_SETTINGS if is_tiny else self._build_broadcast_settings()
        can_checkpoint = self._can_use_checkpoints()
        if can_checkpoint:
            settings[CONSTRAINT_PROPAGATION_KEY] = "false"
        self._active_settings.enter_context(self.client.override_settings(settings))
        self.client.cleanup.push(self._active_settings)
        self.uses_checkpoints = can_checkpoint and self.client.get_setting(CONSTRAINT_PROPAGATION_KEY) == "false"

    def expect_many_pairs(self) -> None:
        """Disable the settings for tiny inputs, because a join of a tiny input can still have many pairs."""
        self.set_expected_rows(MAX_TINY_ROWS + 1)

    def get_partition_count(self) -> int:
        """Return the number of shuffle partitions for the largest input, and at least one per core."""
        return max(self.client.resources.count_cores(), ceil(self.row_count / ROWS_PER_PARTITION))

    def build_min_partition_settings(self, min_count: int) -> dict[str, str]:
        """Return the settings that raise the number of shuffle partitions to `min_count`, if it is lower."""
        current_count = self.client.get_setting(SHUFFLE_PARTITIONS_KEY) or ""
        is_too_low = current_count.isdigit() and int(current_count) < min_count
        return {SHUFFLE_PARTITIONS_KEY: str(min_count)} if is_too_low else {}

    @cached_property
    def _has_explicit_partitions(self) -> bool:
        return self.client.get_setting(SHUFFLE_PARTITIONS_KEY) not in (None, "200")

    def _can_use_checkpoints(self) -> bool:
        # On a cluster, losing an executor would lose its checkpoints.
        is_single_jvm = self.client.resources.is_local and not is_connect_session(self.client.session)
        # Spark 3.5 fails to resolve some queries on checkpoints.
        return is_single_jvm and self.row_count <= MAX_CHECKPOINT_ROWS and self.client.has_min_version(4, 3)

    def _build_broadcast_settings(self) -> dict[str, str]:
        """Return the settings that lower Spark's default broadcast threshold to fit the heap. Other values stay."""
        max_bytes = self.client.resources.get_min_heap_bytes() // HEAP_BYTES_PER_BROADCAST_BYTE
        current_bytes = parse_size_bytes(self.client.get_setting(BROADCAST_THRESHOLD_KEY) or "10m", "b")
        if current_bytes == DEFAULT_BROADCAST_BYTES and max_bytes < current_bytes:
            return {BROADCAST_THRESHOLD_KEY: str(max_bytes)}
        return {}
