"""The API functions and their type stub."""

import pydoc
import re
import subprocess
import sys

import pytest
from support.harness import ROOT, SAMPLE, SMALL

import ssnm_sql
from ssnm_sql.api import stub
from ssnm_sql.commands.registry import COMMANDS

TYPED_PROGRAM = """\
from datetime import date
from pathlib import Path
import ssnm_sql
run = ssnm_sql.run(Path("a.csv"), top_k=5, half_life="30d", until=date(2024, 1, 1), param={"a": 1}, user_col=1)
run.recommendations.to_pandas()
ssnm_sql.export(Path("lists"), format="csv", run=run.run_id).rows
ssnm_sql.run("a.csv", topk=5)
ssnm_sql.run("a.csv", top_k="five")
ssnm_sql.run("a.csv", engine="trino")
run.recomendations
"""


def test_stub_matches_registry():
    assert stub.STUB_PATH.read_text(encoding="utf-8") == stub.generate_stub(), "Run: python -m ssnm_sql.api.stub"


def test_package_exports_a_function_for_every_command():
    command_names = {command.name for command in COMMANDS}
    assert command_names == {name for name in ssnm_sql.__all__ if not name.endswith("Error")}
    assert all(callable(getattr(ssnm_sql, name)) and name in dir(ssnm_sql) for name in command_names)


@pytest.mark.slow
def test_type_checker_reports_invalid_arguments(tmp_path):
    (tmp_path / "program.py").write_text(TYPED_PROGRAM)
    command_line = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(tmp_path / "program.py")]
    process = subprocess.run(command_line, cwd=ROOT, capture_output=True, text=True, check=False)
    assert re.findall(r"program.py:(\d+): error", process.stdout) == ["7", "8", "9", "10"], process.stdout


def test_help_lists_one_option_per_line():
    lines = [line.strip() for line in pydoc.plaintext.document(ssnm_sql.run).splitlines()]
    assert max(map(len, lines)) < 120
    assert "top_k: int = 100," in lines
    assert any(line.startswith("top_k: Number of similar items") for line in lines)


def test_unknown_option_error_suggests_similar_name():
    with pytest.raises(ssnm_sql.InputError, match="Did you mean 'top_k'"):
        ssnm_sql.run(SAMPLE, topk=3)


def test_rule_options_accept_python_lists(duckdb_engine):
    rules = {"users": ["u3", "u4"], "items": ["B", "C"], "exclude": [("u4", "B")]}
    frame = duckdb_engine.call_api("run", SMALL, **rules, min_support=1).recommendations
    assert [(row["user_id"], row["item_id"]) for row in frame.head()] == [("u3", "B"), ("u4", "C")]
