"""Runs the command line in the test's process."""

import pytest

from ssnm_sql.cli import main


def call_main(capsys, *arguments):
    """Run the command line `arguments`, and return its exit status and the stdout and stderr that `capsys` read."""
    with pytest.raises(SystemExit) as exit_info:
        main([str(argument) for argument in arguments])
    return (exit_info.value.code, *capsys.readouterr())
