"""Redirects the output of Spark's JVM to a file, with secrets redacted."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import TextIO

from ssnm_sql.errors import InputError
from ssnm_sql.redaction import redact_secrets

STDOUT_DESCRIPTOR, STDERR_DESCRIPTOR = 1, 2
FLUSH_TIMEOUT_SECONDS = 1


@contextmanager
def redirect_child_output(log_path: Path) -> Iterator[None]:
    """Append the standard output and error of processes started in the block to `log_path`, until they exit."""
    sys.stdout.flush()
    sys.stderr.flush()
    try:
        log_file = log_path.open("a", buffering=1, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write --spark-log {log_path}: {error.strerror}.") from error
    read_descriptor, write_descriptor = os.pipe()
    copy_thread = Thread(target=_copy_redacted_lines, args=(read_descriptor, log_file), daemon=True)
    copy_thread.start()
    try:
        with ExitStack() as restore:
            restore.callback(os.close, write_descriptor)
            for descriptor in (STDOUT_DESCRIPTOR, STDERR_DESCRIPTOR):
                original_descriptor = os.dup(descriptor)
                restore.callback(os.close, original_descriptor)
                restore.callback(os.dup2, original_descriptor, descriptor)
                os.dup2(write_descriptor, descriptor)
            yield
    except Exception:
        copy_thread.join(FLUSH_TIMEOUT_SECONDS)  # the caller reads the cause of the failure from the log
        raise


def _copy_redacted_lines(descriptor: int, log_file: TextIO) -> None:
    with suppress(OSError), log_file, os.fdopen(descriptor, encoding="utf-8", errors="replace") as lines:
        for line in lines:
            with suppress(OSError):  # keep reading if the disk is full, or the JVM would block on the pipe
                log_file.write(redact_secrets(line))
