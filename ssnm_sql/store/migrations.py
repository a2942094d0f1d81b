"""Upgrades runs stored in formats 1 and 2 as they are read. No other module depends on those formats.

Format 1 is that of version 0.1.0. Format 2 added item keys, trends, learned weights and user profiles. Format 3
added the exclusions and the --max-per groups, and renamed the tables and columns below. Storage is not rewritten, so
`format_version` remains that of the stored tables.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from sqlglot import exp

from ssnm_sql.config.commands import PredictSettings, RecommendSettings, RunSettings
from ssnm_sql.config.options import Trait, get_options
from ssnm_sql.store.sample import is_in_sample_directory
from ssnm_sql.templating.query import Query
from ssnm_sql.templating.relations import select_columns
from ssnm_sql.workspace import Workspace

FORMAT_VERSION = 3

RuleData = Literal["eligible_items", "item_groups", "exclusions"]

MISSING_RULE_DATA: Mapping[int, frozenset[RuleData]] = {
    1: frozenset({"eligible_items", "item_groups", "exclusions"}),
    2: frozenset({"item_groups", "exclusions"}),
}
OLD_TABLE_NAMES = {"user_profiles": "seeds", "repurchase_rates": "rebuy_rates"}
OLD_COLUMNS = {
    "user_profiles": ("user_id", "user_key", "source_key", "amount as history_weight", "fade as decay"),
    "repurchase_rates": ("item_key", "rebuy_rate as repurchase_rate", "latest_share"),
}
SETTINGS_BY_COMMAND = {"run": RunSettings, "recommend": RecommendSettings, "predict": PredictSettings}


def upgrade_record(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the stored `record` with its true `format_version`, and a value for every current field and option."""
    if record["format_version"] == FORMAT_VERSION:
        return record
    # Records of both formats say 1. Only those of format 2 have `compared_with`.
    format_version = 2 if "compared_with" in record else 1
    settings = _get_default_settings(record["command"]) | record.get("settings", {})
    # These formats recorded only the path of the input.
    input_is_sample = is_in_sample_directory(Path(str(settings.get("input"))))
    return {**record, "format_version": format_version, "settings": settings, "input_is_sample": input_is_sample}


def _get_default_settings(command: str) -> dict[str, Any]:
    """Return the recorded value of each option of `command` that the stored run did not have."""
    options = get_options(SETTINGS_BY_COMMAND[command]) if command in SETTINGS_BY_COMMAND else {}
    defaults = {name: option.default for name, option in options.items() if Trait.UNRECORDED not in option.traits}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in defaults.items()}


def get_stored_name(format_version: int, name: str) -> str:
    """Return the name under which a run of `format_version` stored the table that is now called `name`."""
    return name if format_version == FORMAT_VERSION else OLD_TABLE_NAMES.get(name, name)


def upgrade_table(workspace: Workspace, format_version: int, name: str, table: exp.Table) -> exp.Table:
    """Return the stored table `name` with the columns of the current format."""
    if format_version == FORMAT_VERSION:
        return table
    if name == "item_statistics":
        return workspace.materialize(
            Query("upgraded_item_statistics", item_statistics=table, format_version=format_version)
        )
    return workspace.materialize(select_columns(table, *OLD_COLUMNS[name])) if name in OLD_COLUMNS else table


def get_missing_rule_data(format_version: int) -> frozenset[RuleData]:
    """Return the rule data that `format_version` did not store, and that no upgrade can derive."""
    return MISSING_RULE_DATA.get(format_version, frozenset())
