"""Progress on standard error: one bar on a terminal, and otherwise one log line per finished step."""

import logging
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

# Step names are JSON keys, so their spelling is corrected only for display.
STEP_LABELS = {"store neighbours": "store neighbors"}


def _is_step_start(record: logging.LogRecord) -> bool:
    return hasattr(record, "step") and not hasattr(record, "seconds")


class _LogFormatter(logging.Formatter):
    """Formats a record with its UTC time, and a step with its label."""

    def format(self, record: logging.LogRecord) -> str:
        timestamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        message = super().format(record)
        if (step := getattr(record, "step", None)) in STEP_LABELS:
            message = message.replace(step, STEP_LABELS[step], 1)
        return f"{timestamp} {record.levelname} {message}"


class _ProgressBarHandler(logging.Handler):
    """Shows step records as one progress bar, and prints other records above it."""

    def __init__(self, expected_steps: Sequence[str], cleanup: ExitStack) -> None:
        super().__init__()
        # Duplicate the descriptor, because standard error is redirected while Spark starts.
        stream = cleanup.enter_context(os.fdopen(os.dup(sys.stderr.fileno()), "w", encoding=sys.stderr.encoding))
        columns = (SpinnerColumn(), BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
        self.progress = cleanup.enter_context(Progress(*columns, console=Console(file=stream), transient=True))
        self.task_id = self.progress.add_task("starting", total=len(expected_steps) or None)
        self.expected_steps = expected_steps
        self.completed_count = 0

    def emit(self, record: logging.LogRecord) -> None:
        step = getattr(record, "step", None)
        if step is None:
            self.progress.console.print(Text(record.getMessage()))
        elif _is_step_start(record):
            self.progress.update(self.task_id, description=STEP_LABELS.get(step, step))
        elif step in self.expected_steps:
            # A step can be skipped or repeated, but the bar never moves backward.
            self.completed_count = max(self.completed_count, self.expected_steps.index(step) + 1)
            self.progress.update(self.task_id, completed=self.completed_count)


def _create_log_handler(*, verbose: bool) -> logging.Handler:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_LogFormatter())
    if not verbose:
        handler.addFilter(lambda record: not _is_step_start(record))
    return handler


@contextmanager
def show_progress(expected_steps: Sequence[str] | None, *, verbose: bool) -> Iterator[None]:
    """Show the package's log on standard error while the context is active.

    `expected_steps` scale the progress bar. If they are empty, the bar has no total, and if they are None, only
    warnings are shown. `verbose` replaces the bar with a log of every step and SQL statement.
    """
    logger = logging.getLogger("ssnm_sql")
    with ExitStack() as cleanup:
        handler: logging.Handler
        if expected_steps is not None and not verbose and sys.stderr.isatty():
            handler = _ProgressBarHandler(expected_steps, cleanup)
        else:
            handler = _create_log_handler(verbose=verbose)
        cleanup.callback(logger.setLevel, logger.level)
        cleanup.callback(logger.removeHandler, handler)
        default_level = logging.WARNING if expected_steps is None else logging.INFO
        logger.setLevel(logging.DEBUG if verbose else default_level)
        logger.addHandler(handler)
        # py4j logs a traceback to the root logger on every interrupt.
        null_handler = logging.NullHandler()
        logging.root.addHandler(null_handler)
        cleanup.callback(logging.root.removeHandler, null_handler)
        yield
