"""Mutual exclusion of `rollback` and pruning. The lock is a view, because only one process can create it."""

import os
import re
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ssnm_sql.errors import EngineError, SsnmError
from ssnm_sql.retry import generate_delays, retry_call
from ssnm_sql.store.catalog import RunCatalog

LOCK = "ssnm_lock"
# The lock is held for a few statements. After this duration it is stale, whichever machine holds it.
MAX_HOLD_SECONDS = 15 * 60
RETRY_SECONDS = 0.3
PROCESS_NAMESPACE = Path("/proc/self/ns/pid")


class LockedError(SsnmError):
    """Another process holds the lock."""


def describe_process() -> dict[str, str]:
    """Return the marker columns that identify this process to later processes on the same machine."""
    # Containers can share a host name without seeing each other's processes.
    namespace = PROCESS_NAMESPACE.stat().st_ino if PROCESS_NAMESPACE.exists() else 0
    return {
        "machine": f"{socket.gethostname()}/{namespace}/{psutil.boot_time():.0f}",
        "process": str(os.getpid()),
    }


def has_process_exited(marker: Mapping[str, str]) -> bool:
    """Return whether the process in `marker` ran on this machine and no longer exists."""
    return marker.get("machine") == describe_process()["machine"] and not psutil.pid_exists(int(marker["process"]))


@contextmanager
def acquire_lock(catalog: RunCatalog, timeout_seconds: float) -> Iterator[None]:
    """Hold the lock of the schema of `catalog`. Raise LockedError if it is not free within `timeout_seconds`."""
    engine = catalog.engine

    def acquire_or_raise() -> None:
        while not _create_lock_view(catalog):
            if not _remove_stale_lock(catalog):
                raise LockedError(
                    "Another process is pruning or rolling back. Try again or, if that process has exited, "
                    f"drop the view {engine.connection.schema}.{LOCK}."
                )

    delays = generate_delays(interval_seconds=RETRY_SECONDS, timeout_seconds=timeout_seconds)
    retry_call(acquire_or_raise, retry_on=LockedError, delays=delays)
    try:
        yield
    finally:
        engine.drop_object(engine.qualify_name(LOCK), is_view=True)


def _create_lock_view(catalog: RunCatalog) -> bool:
    try:
        catalog.engine.set_view(LOCK, None, {**describe_process(), "taken_at": f"{time.time():.0f}"}, exists=False)
    except EngineError as error:
        if not re.search("(?i)already.?exists|conflict", error.reason):
            raise
        return False
    return True


def _remove_stale_lock(catalog: RunCatalog) -> bool:
    with suppress(EngineError):  # The lock was released in the meantime.
        catalog.reject_external_objects([LOCK])
        holder = catalog.fetch_first_row(LOCK)
        if has_process_exited(holder) or time.time() - int(holder["taken_at"]) > MAX_HOLD_SECONDS:
            catalog.engine.drop_object(catalog.engine.qualify_name(LOCK), is_view=True)
            return True
    return False
