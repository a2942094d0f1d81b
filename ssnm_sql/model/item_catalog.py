"""Derives from --items the eligible items, the groups of --max-per and --fallback-by, and a measure's attributes."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from ssnm_sql.config.model import RuleOptions
from ssnm_sql.errors import EngineError, InputError
from ssnm_sql.ingest import where
from ssnm_sql.ingest.catalog_source import CatalogSource
from ssnm_sql.ingest.columns import normalize_name
from ssnm_sql.measure.compiler import Attribute, Measure
from ssnm_sql.model import availability
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class UsedColumn:
    """A column of --items that must have one value per item."""

    name: str
    field: exp.Expr
    # The option or measure that reads the column.
    consumer: str
    # Whether it is an array that must have at most one element.
    is_scalar_array: bool


@dataclass(frozen=True)
class CatalogCounts:
    """The items of --items, those of them that the input has, and the input's eligible and ineligible items."""

    item_count: int
    known_count: int
    eligible_count: int
    ineligible_count: int


@dataclass(frozen=True)
class ItemCatalog:
    """The rows of --items, and the keys of the known items."""

    source: CatalogSource
    items: Rows

    def select_items(
        self, used_columns: list[UsedColumn], columns: Mapping[str, exp.Expr], condition: exp.Expr | None = None
    ) -> Query:
        """Return one row per known item, with `columns` and whether it meets `condition`.

        The query fails if an item has several values in one of `used_columns`.
        """
        return Query(
            "item_catalog",
            catalog_rows=self.source.rows,
            items=self.items,
            condition=condition,
            columns=columns,
            used_columns=used_columns,
        )

    def find_used_column(self, name: str, consumer: str, *, allow_arrays: bool = False) -> UsedColumn:
        """Return the column called `name`, as read by the option or measure `consumer`."""
        column, field = self.source.find_field(name, consumer)
        return UsedColumn(column.name, field, consumer, column.kind == "list" and not allow_arrays)

    def get_attribute_column(self, attribute: Attribute) -> str:
        """Return the name of the column that holds a measure's `attribute`."""
        return attribute.column

    def materialize_groups(self, workspace: Workspace, options: RuleOptions) -> Rows:
        """Materialize each known item's eligibility and groups under the rule `options`."""

        def build_group_key(column: str | None, option: str) -> exp.Expr:
            return self.source.build_group_key(column, option) if column else exp.cast(exp.null(), "text")

        group_columns = {
            "fallback_group": (options.fallback_by, "--fallback-by"),
            "cap_value": (options.cap_column, "--max-per"),
        }
        used_columns = [self.find_used_column(name, option) for name, option in group_columns.values() if name]
        columns = {alias: build_group_key(name, option) for alias, (name, option) in group_columns.items()}
        condition = None
        if options.items_where:
            condition = self.source.bind_condition(options.items_where)
            names = where.find_column_names(
                options.items_where, [column.name for column in self.source.columns], "--items-where"
            )
            used_columns += [
                self.find_used_column(name, "--items-where", allow_arrays=True)
                for name in names
                if name != self.source.item_column.name
            ]
        try:
            return workspace.materialize(
                Query("item_groups", item_catalog=self.select_items(used_columns, columns, condition))
            )
        except EngineError as error:
            where.raise_if_invalid_value(error, f"--items {self.source.label}")
            if condition is None:
                raise
            raise InputError(f"--items-where cannot be applied: {error.reason}") from error


def build_attributes(workspace: Workspace, measure: Measure, item_catalog: ItemCatalog | None) -> Rows | None:
    """Build the table of the --items columns that `measure` reads. Raise InputError for an invalid value."""
    if not measure.attributes:
        return None
    if item_catalog is None:
        names = ", ".join(sorted({attribute.column for attribute in measure.attributes.values()}))
        raise InputError(
            f"{measure.file.name} uses the items' {names}. Set --items to a table or file that has these columns."
        )
    consumer, source = f"the measure {measure.file.name}", item_catalog.source
    used_columns, columns = [], {}
    for alias, attribute in measure.attributes.items():
        name = item_catalog.get_attribute_column(attribute)
        used_columns.append(item_catalog.find_used_column(name, consumer))
        columns[alias] = (
            source.build_group_key(name, consumer) if attribute.is_text else source.get_number_column(name, consumer)
        )
    try:
        return workspace.materialize(item_catalog.select_items(used_columns, columns))
    except EngineError as error:
        where.raise_if_invalid_value(error, f"--items {source.label}")
        raise


def validate_catalog(
    workspace: Workspace, source: CatalogSource, item_groups: Rows, items: Rows, options: RuleOptions
) -> CatalogCounts:
    """Count the items of `source`, and the `items` that are eligible according to `item_groups`.

    Raise InputError if no item is known or eligible, or if `options` ignores a column that indicates availability.
    """
    unused_names = _list_unused_columns(source, options)
    query = Query(
        "catalog_counts",
        catalog_rows=source.rows,
        items=items,
        item_groups=item_groups,
        columns=[source.get_text_column(name, "--items") for name in unused_names],
        true_values=availability.TRUE_VALUES + availability.AVAILABLE_VALUES,
        false_values=availability.FALSE_VALUES + availability.UNAVAILABLE_VALUES,
    )
    counts = workspace.fetch_row(query)
    if counts.get("known_count") == 0:
        raise InputError(
            f"None of the {counts['item_count']:,} ids in --items {source.label} is a known item. "
            f"They were read from column '{source.item_column.name}'. Check the source, or set --items-id-col."
        )
    if counts.get("eligible_count") == 0:
        raise InputError(f"No known item of {source.label} meets --items-where. Check the condition.")
    flag_names = [
        name
        for index, name in enumerate(unused_names)
        if counts.get(f"is_flag_{index}")
        or availability.is_stock_name(name)
        or (counts.get(f"has_several_values_{index}") and availability.is_availability_name(name))
    ]
    if flag_names:
        raise InputError(availability.describe_flags(workspace, source, flag_names))
    return CatalogCounts(
        item_count=counts.get("item_count", 0),
        known_count=counts.get("known_count", 0),
        eligible_count=counts.get("eligible_count", 0),
        ineligible_count=counts.get("ineligible_count", 0),
    )


def _list_unused_columns(source: CatalogSource, options: RuleOptions) -> list[str]:
    """Return the names of the scalar columns that could be an ignored flag. With --items-where there are none."""
    if options.items_where:
        return []
    group_names = {normalize_name(name) for name in (options.cap_column, options.fallback_by) if name}
    return [
        column.name
        for column in source.columns
        if column.name != source.item_column.name
        and column.kind not in ("list", "other")
        and normalize_name(column.name) not in group_names
    ]
