"""Translates Mahout's flags into ssnm-sql's settings."""

from argparse import Namespace
from typing import Any

from ssnm_sql.config.commands import ConnectionSettings, RunSettings
from ssnm_sql.config.loading import load_settings
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.config.options import get_values
from ssnm_sql.mahout.flags import CONNECTION_OPTION_NAMES
from ssnm_sql.templating.query import get_shipped_directory


def load_connection(flags: Namespace, **overrides: Any) -> ConnectionOptions:
    """Return the connection options in `flags`, updated with `overrides`. Other options of --config are ignored."""
    values = {name: getattr(flags, name) for name in (*CONNECTION_OPTION_NAMES, "conf")} | overrides
    return load_settings(ConnectionSettings, {name: value for name, value in values.items() if value}).connection


def load_run_settings(flags: Namespace, connection: ConnectionOptions, measure: str, **options: Any) -> RunSettings:
    """Return the settings for `flags` on `connection`, with the shipped `measure` and further `options` of `run`.

    Every option that affects Mahout's results is explicit, so that they do not depend on the defaults of `run`.
    """
    common_options = {
        "measure": get_shipped_directory("measures") / f"{measure}.sql",
        "interaction_cut": flags.interaction_cut,
        "seed": flags.seed,
        "top_k": flags.top_k,
        "min_support": 1,
        "shrinkage": 0,
        "scoring": "sum",
    }
    return load_settings(RunSettings, common_options | options | get_values(connection))
