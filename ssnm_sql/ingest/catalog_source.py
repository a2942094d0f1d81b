"""Typed access to the columns of --items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from ssnm_sql.engines.data import Column
from ssnm_sql.ingest import where
from ssnm_sql.ingest.columns import find_column
from ssnm_sql.ingest.delimited import TextOptions
from ssnm_sql.templating.dialect import SPARK, build_expression
from ssnm_sql.templating.query import Query


@dataclass(frozen=True)
class CatalogSource:
    """The rows of --items with all their columns.

    The methods return expressions over `rows`. Their `option` is the option or measure that error messages name.
    """

    # item_id, in the type of the known ids, then column_1, column_2 and so on. An item may have several rows.
    rows: Query
    label: str
    # In the order of column_1, column_2 and so on. `item_column` is one of them.
    columns: Sequence[Column]
    item_column: Column
    options: TextOptions
    # The flag that the SQL macros take.
    on_spark: bool

    def bind_condition(self, condition: str, option: str = "--items-where") -> exp.Expr:
        """Return the SQL `condition` with its column names resolved."""
        fields = {column.name: exp.column(f"column_{number}") for number, column in enumerate(self.columns, 1)}
        return where.bind_condition(condition, fields, self.options, self.on_spark, option, self.columns)

    def get_text_column(self, name: str, option: str) -> exp.Expr:
        """Return the column `name` as text, with NULL for an empty value. An array's elements are joined."""
        column, field = self.find_field(name, option)
        text = "array_join(cast(:field as array<string>), ', ')" if column.kind == "list" else "cast(:field as string)"
        return build_expression(f"nullif({text}, '')", field=field)

    def build_group_key(self, name: str, option: str) -> exp.Expr:
        """Return the column `name` as a key for equality tests, which ignores letter case and surrounding spaces."""
        return build_expression("nullif(lower(trim(:text)), '')", text=self.get_text_column(name, option))

    def get_number_column(self, name: str, option: str) -> exp.Expr:
        """Return the column `name` as a number. A missing value is NULL, and other text fails the statement."""
        column, field = self.find_field(name, option)
        if column.kind in ("integer", "fraction", "boolean"):
            return exp.cast(field, "double", dialect=SPARK)
        text = self.get_text_column(name, option)
        conversion = where.convert_to_number(column.name, text, self.options.decimal, self.on_spark)
        conversion = replace(conversion, expected="a number. Fix the value, or leave it empty")
        check = conversion.build_check(option, self.on_spark)
        return build_expression("coalesce(:value, cast(:check as double))", value=conversion.value, check=check)

    def find_field(self, name: str, option: str) -> tuple[Column, exp.Expr]:
        """Return the column called `name` and the expression that selects it from `rows`."""
        index = find_column(name, [column.name for column in self.columns], self.label, option)
        return self.columns[index], exp.column(f"column_{index + 1}")
