"""Applies the rules of a model's run to `recommend`, from the data that the run stored."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from ssnm_sql.config.commands import RecommendSettings
from ssnm_sql.config.loading import update_settings
from ssnm_sql.config.model import RuleOptions
from ssnm_sql.config.options import Trait, format_flag, get_options
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.auxiliary import align_ids
from ssnm_sql.ingest.columns import normalize_name
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.rules import Rules, add_exclusions, select_eligible_items
from ssnm_sql.store.stored import StoredRun
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import select_columns

ITEM_COLUMN_OPTIONS = ("items_where", "max_per")
# The values of --items-where under which every item of --items is eligible.
NO_CONDITION = (None, "true")


@dataclass(frozen=True)
class InheritedRules:
    """The rules that `recommend` takes from the model's run."""

    # The run's recorded value of each inherited option that is enabled.
    options: Mapping[str, Any]
    # These are None where the rule is disabled, or where the caller passed another source.
    eligible_items: Rows | None
    item_groups: Rows | None
    exclusions: exp.Table | None


def inherit_rules(settings: RecommendSettings, run: StoredRun) -> tuple[RecommendSettings, InheritedRules]:
    """Return `settings` with the rule options of `run`, and the stored data that replaces the run's sources."""
    options = _select_options(settings, run.record.settings)
    sources = get_options(RuleOptions, Trait.SOURCE)
    settings = update_settings(settings, {name: value for name, value in options.items() if name not in sources})
    eligible_items = item_groups = None
    if "items" in options:
        eligible_items, item_groups = _open_item_rules(settings.rules, run)
    else:
        settings.rules.require_items()
    exclusions = _open_exclusions(settings, run) if "exclude" in options else None
    return settings, InheritedRules(options, eligible_items, item_groups, exclusions)


def _select_options(settings: RecommendSettings, run_settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the run's enabled rule options, except those that an explicit option overrides or contradicts."""
    rule_options, overridden = settings.rules, set(settings.explicit_options)
    if "items" in settings.explicit_options and rule_options.items is None:
        overridden |= set(ITEM_COLUMN_OPTIONS)
    if "allow_seen" in settings.explicit_options:
        overridden.add("only_seen")
    if rule_options.only_seen:
        overridden.add("backfill")
    options = {
        name: run_settings[name]
        for name, option in get_options(RuleOptions, Trait.RULE).items()
        if name not in overridden and run_settings[name] != option.default
    }
    if "only_seen" in options and rule_options.backfill != "none":
        raise InputError(
            f"--backfill {rule_options.backfill} conflicts with the --only-seen of the model's run. "
            "Pass --no-only-seen, or --backfill none."
        )
    return options


def _open_item_rules(rule_options: RuleOptions, run: StoredRun) -> tuple[Rows, Rows | None]:
    """Return the eligible items and the --max-per groups that the run derived from its --items."""
    record, item_statistics = run.record, run.open_table("item_statistics")
    assert item_statistics
    run_condition = record.settings["items_where"]
    run_column = record.settings["max_per"] and normalize_name(record.settings["max_per"][0])
    if not run.has_rule_data("eligible_items"):
        raise _create_missing_data_error(run, "--items", "--items with that source, or --items none")
    if rule_options.items_where not in (*NO_CONDITION, run_condition):
        raise _create_changed_option_error(run, "--items-where")
    if rule_options.cap_column and normalize_name(rule_options.cap_column) != run_column:
        raise _create_changed_option_error(run, "--max-per")
    is_condition_disabled = rule_options.items_where in NO_CONDITION and run_condition not in NO_CONDITION
    if not run.has_rule_data("item_groups") and rule_options.max_per:
        raise _create_missing_data_error(run, "--max-per", "--items with the run's source, or --max-per none")
    if not run.has_rule_data("item_groups") and is_condition_disabled:
        raise _create_missing_data_error(run, "--items-where", "--items with the run's source, or --items none")
    item_groups = Query("stored_item_groups", item_statistics=item_statistics, ignores_condition=is_condition_disabled)
    eligible_items = (
        item_groups
        if is_condition_disabled
        else select_eligible_items(select_columns(item_statistics, "key as item_key", "is_eligible"))
    )
    return eligible_items, item_groups if rule_options.max_per else None


def _open_exclusions(settings: RecommendSettings, run: StoredRun) -> exp.Table:
    if settings.ingest.basket_col:
        raise InputError(
            f"Run {run.record.run_id} used --exclude, whose pairs have user ids, but --basket-col makes one list per "
            "basket id. Pass --exclude with (basket, item) pairs, or --exclude none."
        )
    if not run.has_rule_data("exclusions"):
        raise _create_missing_data_error(run, "--exclude", "--exclude with that source, or --exclude none")
    if table := run.open_table("exclusions"):
        return table
    raise InputError(
        f"Table exclusions of run {run.record.run_id} was not found. Pass --exclude, or rerun `ssnm-sql run`."
    )


def _create_changed_option_error(run: StoredRun, option: str) -> InputError:
    return InputError(
        f"{option} differs from that of run {run.record.run_id}, which did not store the columns of "
        f"{run.record.settings['items']}. Pass --items as well."
    )


def _create_missing_data_error(run: StoredRun, option: str, alternatives: str) -> InputError:
    return InputError(
        f"Run {run.record.run_id} used {option}, and its storage format {run.record.format_version} has no data for "
        f"that rule. Pass {alternatives}, or rerun `ssnm-sql run`."
    )


@contextmanager
def explain_inherited_options(inherited: InheritedRules) -> Iterator[None]:
    """If an InputError names an option of `inherited`, append the origin of its value and how to disable it."""
    try:
        yield
    except InputError as error:
        for option in (format_flag(name) for name in ITEM_COLUMN_OPTIONS if name in inherited.options):
            if option in str(error):
                raise InputError(
                    f"{error} {option} is inherited from the model's run; `{option} none` disables it."
                ) from error
        raise


def apply_inherited_rules(run: StoredRun, inherited: InheritedRules, data: Interactions, rules: Rules) -> Rules:
    """Return `rules` with the `inherited` data of `run` added, using the user and item keys of `data`."""
    workspace = run.workspace
    if inherited.eligible_items:
        statistics = replace(rules.statistics, inherited_items_source=run.record.settings["items"])
        rules = replace(
            rules, eligible_items=inherited.eligible_items, item_groups=inherited.item_groups, statistics=statistics
        )
    if inherited.exclusions:
        columns = dict(zip(("user", "item"), workspace.engine.get_columns(inherited.exclusions), strict=True))
        label = f"the --exclude of run {run.record.run_id}"
        targets = {role: data.columns[role] for role in columns}
        with workspace.track_step("rules"):
            pairs = align_ids(workspace, inherited.exclusions, label, columns, targets, data.keys)
            rules = add_exclusions(workspace, data, rules, pairs)
    return rules
