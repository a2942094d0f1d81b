"""Runs on DuckDB whose process is killed, is interrupted or runs out of disk space."""

import os
import resource
import signal
import subprocess
import sys

import duckdb
import pytest
from support.harness import SAMPLE, run_cli

import ssnm_sql


@pytest.fixture(params=["tables", "files"])
def destination_options(request, tmp_path):
    """The options of a destination that already has a published result."""
    options = {"warehouse": tmp_path / "published"} if request.param == "tables" else {"output": tmp_path / "published"}
    ssnm_sql.run(SAMPLE, **options)
    return options


def format_flags(destination_options):
    return [part for name, value in destination_options.items() for part in (f"--{name}", str(value))]


def list_unfinished_runs(destination_options):
    if "output" in destination_options:
        return list(destination_options["output"].glob(".ssnm_2*"))
    return [run for run in ssnm_sql.runs(**destination_options).runs if run.status == "unfinished"]


@pytest.fixture(scope="module")
def slow_input(tmp_path_factory):
    """The sample plus generated users, so that a run takes a few seconds."""
    path = tmp_path_factory.mktemp("slow") / "ratings.parquet"
    generated_rows = "select 'c' || n // 200, 'x' || hash(n) % 3000 from range(150000) as t(n)"
    duckdb.sql(f"select user_id, item_id from '{SAMPLE}' union all {generated_rows}").write_parquet(str(path))
    return path


@pytest.mark.parametrize(
    ("step", "signal_number"),
    [
        ("similarities", signal.SIGTERM),
        ("recommendations", signal.SIGINT),
        ("store neighbors", signal.SIGKILL),
        ("audit", signal.SIGKILL),
    ],
)
@pytest.mark.slow
def test_stopped_run_keeps_published_result(destination_options, slow_input, tmp_path, step, signal_number):
    expected_rows = ssnm_sql.show(user="u1", **destination_options).rows
    (temporary_directory := tmp_path / "tmp").mkdir()
    arguments = [
        sys.executable,
        "-m",
        "ssnm_sql",
        "run",
        str(slow_input),
        "--verbose",
        *format_flags(destination_options),
    ]
    with subprocess.Popen(
        arguments,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(temporary_directory)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.rstrip().endswith(f"INFO {step}") for line in process.stderr)
        process.send_signal(signal_number)
        remaining_output = process.stderr.read()
    if signal_number != signal.SIGKILL:
        assert process.returncode == 1
        assert remaining_output.splitlines()[-1].startswith("Interrupted.")
        assert "Traceback" not in remaining_output
        assert not [path for path in temporary_directory.iterdir() if path.is_dir()]
    assert ssnm_sql.show(user="u1", **destination_options).rows == expected_rows
    assert bool(list_unfinished_runs(destination_options)) == (signal_number == signal.SIGKILL)
    ssnm_sql.run(SAMPLE, **destination_options)
    assert list_unfinished_runs(destination_options) == []


@pytest.mark.slow
def test_publish_keeps_previous_result_when_disk_is_full(destination_options, slow_input):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    expected_rows = ssnm_sql.show(user="u1", **destination_options).rows
    failed = run_cli("run", slow_input, *format_flags(destination_options), preexec_fn=limit_file_size)
    assert (failed.returncode, "Traceback" in failed.stderr) == (1, False), failed.stderr
    assert ssnm_sql.show(user="u1", **destination_options).rows == expected_rows
    assert run_cli("run", SAMPLE, *format_flags(destination_options)).returncode == 0
