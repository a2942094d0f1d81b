"""The list of commands, from which the command line, the Python API and its type stub are derived.

This module must not import the commands or the engines, because `ssnm-sql --help` loads it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ssnm_sql.config import commands as settings
from ssnm_sql.config.export import ExportSettings
from ssnm_sql.config.options import CommandSettings


@dataclass(frozen=True, kw_only=True)
class Command:
    """The declaration of one command."""

    # The name of the function, in its module and in the Python API.
    name: str
    settings_class: type[CommandSettings]
    summary: str
    # The arguments of an example call on the command line.
    example: str = ""
    # The module in ssnm_sql.commands, if it is not called `name`.
    module_name: str | None = None
    # The words that select the command on the command line, if they are not `name`.
    cli_name: str | None = None
    # The main steps in order, which scale the progress bar. Empty if they vary; None if the command shows no progress.
    progress_steps: tuple[str, ...] | None = None

    def load_function(self) -> Callable[[Any], Any]:
        """Import and return the function that takes the command's settings and executes it."""
        module = import_module(f"ssnm_sql.commands.{self.module_name or self.name}")
        function: Callable[[Any], Any] = getattr(module, self.name)
        return function


COMMANDS = (
    Command(
        name="run",
        settings_class=settings.RunSettings,
        summary="Compute, audit and publish similar items and recommendations.",
        example="orders.csv --user-col customer --item-col sku --top-n 20",
        progress_steps=("read", "merge", "cut", "similarities", "weights", "recommendations", "audit", "publish"),
    ),
    Command(
        name="show",
        settings_class=settings.ShowSettings,
        summary="Show the published list of one item or user.",
        example="--item coffee-1 --names items.csv",
    ),
    Command(
        name="export",
        settings_class=ExportSettings,
        summary="Copy a run's lists to files, PostgreSQL, Redis or plain tables.",
        example="--to postgresql://recs@db/shop",
        progress_steps=(),
    ),
    Command(
        name="render",
        settings_class=settings.RunSettings,
        summary="Generate the SQL statements of a run without executing them.",
        example="orders.csv > run.sql",
    ),
    Command(
        name="estimate",
        settings_class=settings.EstimateSettings,
        summary="Estimate the cost of a run for several values of --interaction-cut.",
        example="orders.csv --cuts 100,600",
        progress_steps=("read", "merge", "histories"),
    ),
    Command(
        name="recommend",
        settings_class=settings.RecommendSettings,
        summary="Recommend items for new user histories with the published model.",
        example="todays_orders.csv --top-n 5",
        progress_steps=("read", "merge", "recommendations", "audit", "publish"),
    ),
    Command(
        name="predict",
        settings_class=settings.PredictSettings,
        summary="Predict ratings for (user, item) pairs.",
        example="ratings.csv --value-col rating --pairs pairs.csv",
        progress_steps=("merge", "cut", "similarities", "predictions", "audit", "publish"),
    ),
    Command(
        name="evaluate",
        settings_class=settings.EvaluateSettings,
        summary="Measure recommendation quality on held-out data.",
        example="orders.csv --split time --at 10",
        progress_steps=("read", "split", "cut", "similarities", "recommendations", "comparison"),
    ),
    Command(
        name="tune",
        settings_class=settings.TuneSettings,
        summary="Search for the best measure and options on held-out data.",
        example="orders.csv --save best.toml",
        progress_steps=(),
    ),
    Command(name="runs", settings_class=settings.ConnectionSettings, summary="List the stored runs."),
    Command(name="rollback", settings_class=settings.RollbackSettings, summary="Publish an earlier run again."),
    Command(name="measures", settings_class=settings.MeasuresSettings, summary="List the similarity measures."),
    Command(
        name="check_measure",
        settings_class=settings.CheckSettings,
        summary="Validate a measure file and preview it on the sample data.",
        example="my_measure.sql",
        module_name="measures",
        cli_name="measures check",
    ),
)
