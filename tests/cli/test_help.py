"""The help pages and shell completion."""

import re
import subprocess
import sys

import pytest
from support.cli import call_main
from support.harness import run_cli

from ssnm_sql.commands.registry import COMMANDS
from ssnm_sql.config.options import Trait, format_flag, get_options


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """A function that runs a command line in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: call_main(capsys, *arguments)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_help_shows_common_options_and_help_all_shows_every_option(cli, command):
    words = (command.cli_name or command.name).split()
    (short_status, short_help, _), (full_status, full_help, _) = cli(*words, "--help"), cli(*words, "--help-all")
    assert (short_status, full_status) == (0, 0)
    assert "--help-all" in short_help
    for name, option in get_options(command.settings_class).items():
        entry_pattern = rf"(?m)^\W+(?:[A-Z_-]+ +)?{format_flag(name)}(?![\w-])"
        assert bool(re.search(entry_pattern, full_help)) == (Trait.API_ONLY not in option.traits), name
        assert bool(re.search(entry_pattern, short_help)) == (Trait.COMMON in option.traits), name


def test_help_does_not_import_engines():
    command_line = [sys.executable, "-X", "importtime", "-m", "ssnm_sql", "run", "--help"]
    process = subprocess.run(command_line, capture_output=True, text=True, check=True)
    assert "ssnm_sql.commands.registry" in process.stderr
    assert not re.search(r"ssnm_sql\.engines|duckdb|sqlglot|pyspark", process.stderr)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed_text", "completion"), [("exp", "export"), ("run --top-k", "--top-k"), ("export --format j", "jsonl")]
)
def test_bash_completion_completes_commands_flags_and_values(tmp_path, typed_text, completion):
    (tmp_path / "completion").write_text(run_cli("completion", "bash").stdout)
    script = (
        f"source completion; COMP_WORDS=(ssnm-sql {typed_text}); COMP_CWORD={len(typed_text.split())}; "
        "$(complete -p ssnm-sql | sed -E 's/.*-F ([^ ]+).*/\\1/'); echo ${COMPREPLY[@]}"
    )
    assert subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).split() == [completion]
