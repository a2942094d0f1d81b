"""The business rules: which users get recommendations, and which items may appear in a list."""

from dataclasses import dataclass, field, replace
from typing import Any

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.config.model import RuleOptions
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.auxiliary import read_ids, read_item_catalog
from ssnm_sql.ingest.opening import describe_source
from ssnm_sql.model.capping import Cap
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.item_catalog import ItemCatalog, validate_catalog
from ssnm_sql.model.keys import extend_keys, resolve_keys
from ssnm_sql.run_statistics import RuleStatistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import select_columns
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class Rules:
    """The rule options, and their sources as tables of keys. A table is None if its option is not set."""

    options: RuleOptions
    target_users: Rows | None = None
    eligible_items: Rows | None = None
    excluded_pairs: Rows | None = None
    # The pairs of --exclude by id, including those whose ids have no key.
    excluded_ids: Rows | None = None
    item_catalog: ItemCatalog | None = None
    item_groups: Rows | None = None
    has_ineligible_items: bool = True
    statistics: RuleStatistics = field(default_factory=RuleStatistics)

    @property
    def cap(self) -> Cap | None:
        return Cap(self.item_groups, self.options.max_per[1]) if self.item_groups and self.options.max_per else None

    def replace_options(self, **changes: Any) -> "Rules":
        """Return a copy whose options have these `changes`."""
        return replace(self, options=replace(self.options, **changes))

    def build_blocked_pairs(self, data: Interactions) -> Query:
        """Return the seen, excluded and rejected (user_key, item_key) pairs of `data`."""
        return Query(
            "blocked_pairs",
            interactions=data.rows,
            excluded_pairs=self.excluded_pairs,
            rejected_pairs=data.rejected_pairs,
            allow_seen=self.options.allows_seen_items,
        )

    def filter_scores(self, scores: Rows, data: Interactions) -> Query:
        """Return the rows of `scores` that may be recommended to the users of `data`."""
        return Query(
            "rules",
            scores=scores,
            users=data.users,
            items=data.items,
            blocked_pairs=self.build_blocked_pairs(data),
            target_users=self.target_users,
            eligible_items=self.eligible_items,
        )


def select_eligible_items(items: Rows) -> Query:
    """Return the `item_key` of each row of `items` whose `is_eligible` is true."""
    return select_columns(items, "item_key", filters={"is_eligible": True})


def load_rules(
    workspace: Workspace, data: Interactions, options: RuleOptions, ingest: IngestOptions
) -> tuple[Interactions, Rules]:
    """Read the sources of `options` with the file options of `ingest`.

    Return `data` with keys for the users and items that only those sources have, and the rules.
    """
    rules = Rules(options)
    if options.users is not None:
        with workspace.track_step("rules"):
            user_ids = read_ids(workspace, options.users, ("user",), ingest, data.columns, data.keys)
            data = replace(data, keys=extend_keys(workspace, data.keys, user_ids, "user"))
            rules = replace(rules, target_users=resolve_keys(workspace, user_ids, data.keys, "user"))
    if options.items is not None:
        with workspace.track_step("rules"):
            data, rules = _load_item_catalog(workspace, data, rules, ingest)
    if options.exclude is not None:
        with workspace.track_step("rules"):
            id_pairs = read_ids(workspace, options.exclude, ("user", "item"), ingest, data.columns, data.keys)
            rules = add_exclusions(workspace, data, rules, id_pairs)
    return data, rules


def _load_item_catalog(
    workspace: Workspace, data: Interactions, rules: Rules, ingest: IngestOptions
) -> tuple[Interactions, Rules]:
    options, known_items = rules.options, data.items
    source = read_item_catalog(workspace, options.items, ingest, data.columns, data.keys, options.items_id_col)
    if options.fallback_by:
        # Items without any interaction get fallback lists, and appear in them.
        data = replace(data, keys=extend_keys(workspace, data.keys, source.rows, "item"))
    item_catalog = ItemCatalog(source, data.items)
    item_groups = item_catalog.materialize_groups(workspace, options)
    counts = validate_catalog(workspace, source, item_groups, known_items, options)
    statistics = RuleStatistics(
        catalog_items=counts.item_count,
        known_catalog_items=counts.known_count,
        eligible_items=counts.eligible_count,
        items_id_column=source.item_column.name,
    )
    return data, replace(
        rules,
        eligible_items=select_eligible_items(item_groups),
        item_catalog=item_catalog,
        item_groups=item_groups,
        has_ineligible_items=workspace.is_dry_run or counts.ineligible_count > 0,
        statistics=statistics,
    )


def add_exclusions(workspace: Workspace, data: Interactions, rules: Rules, id_pairs: Rows) -> Rules:
    """Return `rules` with the (user_id, item_id) rows of `id_pairs` excluded, using the keys of `data`."""
    excluded_pairs = resolve_keys(workspace, id_pairs, data.keys, "user", "item")
    counts = workspace.fetch_row(
        Query("exclusion_counts", id_pairs=id_pairs, resolved_keys=excluded_pairs, users=data.users, items=data.items)
    )
    if rules.options.exclude is not None and counts.get("known_count") == 0 and counts["swapped_count"]:
        raise InputError(
            f"--exclude {describe_source(rules.options.exclude)} appears to have the item column first. "
            "Put the user column first, or add a header."
        )
    statistics = replace(
        rules.statistics, excluded_pairs=counts.get("pair_count", 0), known_excluded_pairs=counts.get("known_count", 0)
    )
    return replace(rules, excluded_pairs=excluded_pairs, excluded_ids=id_pairs, statistics=statistics)
