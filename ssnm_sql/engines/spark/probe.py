"""The function that probes an executor. Spark serializes it with the task, so it imports no module of ssnm-sql."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

MACHINE_SCHEMA = "has_numba boolean, machine_bytes bigint, machine_cores bigint"
# The memory limit of a container under cgroup v2 and v1.
CONTAINER_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# The remainder is left to the operating system.
USABLE_SHARE_OF_MEMORY = 0.8


def describe_machine(batches: Iterator[Any]) -> Iterator[Any]:
    """Yield one MACHINE_SCHEMA row for each of `batches`."""
    import pyarrow

    has_numba = False
    # The import also fails if the installed NumPy is incompatible.
    with suppress(ImportError):
        import numba  # noqa: F401

        has_numba = True
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for path in CONTAINER_LIMIT_FILES:
        with suppress(OSError, ValueError):  # the file is missing, or contains "max"
            memory_bytes = min(memory_bytes, int(Path(path).read_text()))
    row = {
        "has_numba": has_numba,
        "machine_bytes": int(memory_bytes * USABLE_SHARE_OF_MEMORY),
        "machine_cores": os.cpu_count() or 1,
    }
    for _ in batches:
        yield pyarrow.RecordBatch.from_pylist([row])
