"""Attaches the warehouse file, which either one process can write or several processes can read."""

import re
from collections.abc import Callable
from pathlib import Path

from ssnm_sql.engines.duckdb.files import format_literal
from ssnm_sql.errors import EngineError, InputError, SsnmError
from ssnm_sql.retry import generate_delays, retry_call

DATABASE_NAME = "warehouse"
DISK_FULL_PATTERN = re.compile("No space left|Could not write|File too large")
FILE_LOCKED_PATTERN = re.compile(r"(?i)\block\b|conflict|already attached")
LOCK_TIMEOUT_SECONDS = 10
RETRY_INTERVAL_SECONDS = 0.2
# The oldest DuckDB version that can read a new warehouse file.
STORAGE_VERSION = "v1.0.0"


class WarehouseLockedError(SsnmError):
    """Another process or connection holds a conflicting lock on the warehouse file."""


def build_attach_statement(path: Path, *, writable: bool, if_not_exists: bool = False) -> str:
    """Return the statement that attaches `path`, read-only unless `writable`.

    With `if_not_exists`, the statement does nothing on a connection that has already attached the warehouse.
    """
    command = "attach if not exists" if if_not_exists else "attach"
    version_option = "" if path.exists() else f", storage_version '{STORAGE_VERSION}'"
    options = f"type duckdb, read_only {not writable}{version_option}"
    return f"{command} {format_literal(str(path))} as {DATABASE_NAME} ({options})"


def attach_warehouse(run_statement: Callable[[str], object], path: Path, *, writable: bool) -> None:
    """Attach `path` with `run_statement`, read-only unless `writable`. Wait up to LOCK_TIMEOUT_SECONDS for its lock."""
    is_new_file = not path.exists()

    def try_attach() -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            run_statement(build_attach_statement(path, writable=writable))
        except (OSError, EngineError) as error:
            reason = str(error).replace(str(path), "")
            if DISK_FULL_PATTERN.search(reason):
                if is_new_file:
                    path.unlink(missing_ok=True)  # a truncated header would make every later run fail
                raise EngineError(f"Cannot write {path}: {error}") from error
            if not FILE_LOCKED_PATTERN.search(reason):
                raise InputError(f"Cannot open {path}: {error}. Check --warehouse.") from error
            lock_holder = match[0] if (match := re.search(r" \(PID \d+\)", reason)) else ""
            raise WarehouseLockedError(
                f"{path} is in use by another process or connection{lock_holder}. Close it, or wait for it to finish."
            ) from error

    delays = generate_delays(interval_seconds=RETRY_INTERVAL_SECONDS, timeout_seconds=LOCK_TIMEOUT_SECONDS)
    retry_call(try_attach, retry_on=WarehouseLockedError, delays=delays)
