"""Compiled code is cached only where nobody else can replace it, and small runs do not load any."""

import stat
import subprocess
import sys

import pytest
from support.harness import SAMPLE

from ssnm_sql.kernel.loading import load_kernel
from ssnm_sql.kernel.program import Program

SOURCE = "@compile_function\ndef add_one(number):\n    return number + 1  # {}\n"


def build_program(tmp_path):
    """Return a program whose source is unique to the test."""
    return Program(SOURCE.format(tmp_path), 1, False, 0, 0, [], [])


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "ssnm-sql"


def test_second_load_reads_machine_code_from_private_cache(tmp_path, cache_directory):
    first = load_kernel(build_program(tmp_path))
    assert first.add_one(1) == 2
    del sys.modules[first.__name__]
    (cache_directory / f"{first.__name__}.py").write_text("raise SystemExit")
    second = load_kernel(build_program(tmp_path))
    assert second.add_one(2) == 3
    assert sum(second.add_one.stats.cache_hits.values()) == 1
    assert stat.S_IMODE(cache_directory.stat().st_mode) == 0o700


def test_directory_that_others_can_write_is_not_used(tmp_path, cache_directory):
    cache_directory.mkdir(parents=True)
    cache_directory.chmod(0o777)
    assert load_kernel(build_program(tmp_path)).add_one(1) == 2
    assert list(cache_directory.iterdir()) == []


def test_kernel_runs_without_writable_cache(tmp_path, cache_directory):
    cache_directory.parent.write_text("not a directory")
    assert load_kernel(build_program(tmp_path)).add_one(1) == 2


def test_small_run_does_not_import_numba(tmp_path):
    script = "import sys, ssnm_sql; ssnm_sql.run(sys.argv[1], output=sys.argv[2]); print('numba' in sys.modules)"
    process = subprocess.run([sys.executable, "-c", script, SAMPLE, tmp_path], capture_output=True, check=True)
    assert process.stdout.strip() == b"False"
