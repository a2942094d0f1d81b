"""Neighborhood recommendations as SQL, on Spark and DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING

from ssnm_sql.errors import AuditError, EngineError, InputError, SsnmError

# Type checkers need these names as literals. A test compares them with commands/registry.py.
__all__ = [
    "AuditError",
    "EngineError",
    "InputError",
    "SsnmError",
    "check_measure",
    "estimate",
    "evaluate",
    "export",
    "measures",
    "predict",
    "recommend",
    "render",
    "rollback",
    "run",
    "runs",
    "show",
    "tune",
]

if TYPE_CHECKING:
    from ssnm_sql.api import (
        check_measure,
        estimate,
        evaluate,
        export,
        measures,
        predict,
        recommend,
        render,
        rollback,
        run,
        runs,
        show,
        tune,
    )
else:

    def __getattr__(name):
        # Import the API on first use, so that `ssnm-sql --help` does not load the engines.
        if name not in __all__:
            raise AttributeError(f"module 'ssnm_sql' has no attribute '{name}'")
        return getattr(import_module("ssnm_sql.api"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
