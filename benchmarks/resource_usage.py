"""Measures the wall-clock time and the peak memory of a subprocess."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

POLL_INTERVAL_SECONDS = 0.2


@dataclass(frozen=True)
class ResourceUsage:
    """The resources that one subprocess used."""

    seconds: float
    # The total resident memory of the process and its descendants.
    peak_bytes: int
    was_stopped: bool


def measure_process(
    command: Sequence[object], log_path: Path, should_stop: Callable[[], bool] = lambda: False
) -> ResourceUsage:
    """Run `command` with its output in `log_path`, and kill it once `should_stop` returns True. Exit if it fails."""
    arguments = list(map(str, command))
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": arguments[0]}
    start_time, peak_bytes, was_stopped = time.perf_counter(), 0, False
    with log_path.open("w") as log_file:
        process = psutil.Popen(arguments, stdout=log_file, stderr=subprocess.STDOUT, env=environment)
    process_tree = {process}
    while process.poll() is None and not (was_stopped := should_stop()):
        with suppress(psutil.Error):
            process_tree = {process, *process.children(recursive=True)}
            peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in process_tree))
        with suppress(psutil.TimeoutExpired):
            process.wait(POLL_INTERVAL_SECONDS)
    seconds = time.perf_counter() - start_time
    for member in process_tree:
        with suppress(psutil.Error):
            member.kill()
    if process.returncode and not was_stopped:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{log_path.read_text()[-3000:]}")
    return ResourceUsage(seconds, peak_bytes, was_stopped)
