"""The Python API: each command as a function whose keyword arguments are its options.

Editors and type checkers read __init__.pyi, which `python -m ssnm_sql.api.stub` writes.
"""

from ssnm_sql.api.functions import build_function
from ssnm_sql.commands.registry import COMMANDS

globals().update({command.name: build_function(command) for command in COMMANDS})
