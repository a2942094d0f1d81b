"""Validates a SQL condition, such as --where, and binds it to the columns of a source."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ssnm_sql.engines.data import Column
from ssnm_sql.errors import EngineError, InputError, format_suggestion
from ssnm_sql.ingest.delimited import TextOptions
from ssnm_sql.templating.dialect import SPARK, build_expression
from ssnm_sql.templating.query import Sql, render_macro

ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
NUMERIC_OPERATIONS = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil)
AMBIGUOUS_NUMBER_MESSAGE = "the decimal separator is ambiguous. Pass --decimal . or --decimal , for numbers such as "
# The message of raise_invalid_value in sql/macros/validation.sql.
INVALID_VALUE = re.compile(r"\[invalid_value](.*?)\[/invalid_value]", re.DOTALL)
REMEDY = "Fix the value, or exclude its row earlier in the condition, as in `price <> 'free' and price > 5`"


def _parse_condition(condition: str, option: str = "--where") -> exp.Expr:
    try:
        (tree,) = sqlglot.parse(condition, read=SPARK)
    except (SqlglotError, ValueError):
        tree = None
    if not isinstance(tree, exp.Condition | exp.Paren) or isinstance(tree, exp.Query):
        raise InputError(f"{option} is not one SQL condition: {condition!r}. Example: country = 'DE'.")
    return tree


def _split_conjuncts(tree: exp.Expr) -> list[exp.Expr]:
    return list(tree.flatten()) if isinstance(tree, exp.And) else [tree]


def extract_conjuncts(condition: str, column_names: Sequence[str]) -> str | None:
    """Return the conjuncts of `condition` that reference only `column_names`, or None if there are none."""
    allowed_names = {name.lower() for name in column_names}
    conjuncts = []
    for conjunct in _split_conjuncts(_parse_condition(condition).unnest()):
        referenced_names = {column.name.lower() for column in conjunct.find_all(exp.Column)}
        if referenced_names and referenced_names <= allowed_names:
            conjuncts.append(conjunct)
    # Until the condition is bound, a double-quoted column name cannot be distinguished from a string.
    return exp.and_(*conjuncts).sql(SPARK) if conjuncts and '"' not in condition else None


@dataclass(frozen=True)
class Conversion:
    """A text column that is read as another type."""

    name: str
    field: exp.Expr
    # NULL where `field` cannot be converted.
    value: exp.Expr
    # The expected type, for the error message.
    expected: str

    def build_check(self, option: str, on_spark: bool) -> exp.Expr:
        """Return an expression that raises if the field has a value that cannot be converted, and is otherwise NULL.

        The error names `option`. `on_spark` is passed to the SQL macros.
        """
        has_value = render_macro("validation", "has_value", Sql(":field"))
        quoted_value = render_macro("validation", "quoted_value", Sql(":field"))
        error = render_macro("validation", "raise_invalid_value", Sql(f":prefix, {quoted_value}, :suffix"), on_spark)
        return build_expression(
            f"case when {has_value} and :value is null then {error} end",
            field=self.field,
            value=self.value,
            prefix=exp.convert(f"column '{self.name}' contains "),
            suffix=exp.convert(f", but {option} expects {self.expected}."),
        )


def raise_if_invalid_value(error: EngineError, label: str) -> None:
    """Raise InputError if `error` comes from a value check in a query on the source named `label`."""
    # Spark 3.5 names the cause only below the first line.
    details = str(error.__cause__)
    if match := INVALID_VALUE.search(details) or re.search(
        f"({re.escape(AMBIGUOUS_NUMBER_MESSAGE)}[-+\\d,]+)", details
    ):
        raise InputError(f"In {label}, {match[1]}") from error


def find_column_names(condition: str, names: Collection[str], option: str) -> list[str]:
    """Return the `names` that `condition`, the value of `option`, references."""
    nodes = _parse_condition(condition, option).walk()
    referenced_names = {node.name.lower() for node in nodes if _is_column_reference(node, condition, names)}
    return [name for name in names if name.lower() in referenced_names]


def _is_column_reference(node: exp.Expr, condition: str, names: Collection[str]) -> bool:
    if node.find_ancestor(exp.Select):
        return False
    # Spark reads "Unit Price" as a string, which would silently match nothing.
    is_quoted_name = node.is_string and f'"{node.name}"' in condition and node.name.lower() in map(str.lower, names)
    return is_quoted_name or (isinstance(node, exp.Column) and not node.table)


def bind_condition(
    condition: str,
    fields: Mapping[str, exp.Expr],
    text_options: TextOptions | None,
    on_spark: bool,
    option: str = "--where",
    columns: Sequence[Column] = (),
) -> exp.Expr:
    """Return `condition`, the value of `option`, with each column name replaced by its expression in `fields`.

    Text is converted to the type that it is compared with, according to `text_options`. A name that is not in
    `columns` is a text column unless `text_options` is None. The result raises on a row where a value cannot be
    converted and the condition is therefore NULL. `on_spark` is passed to the SQL macros.
    """
    fields_by_name = {name.lower(): field for name, field in fields.items()}
    type_families = dict.fromkeys(fields_by_name, "text" if text_options else "other")
    type_families |= {column.name.lower(): column.kind for column in columns}
    options = text_options or TextOptions()
    checks: list[exp.Expr] = []

    def normalize_reference(node: exp.Expr) -> exp.Expr:
        node.comments = None
        if not _is_column_reference(node, condition, fields):
            return node
        if node.name.lower() not in fields_by_name:
            raise InputError(
                f"{option} names an unknown column '{node.name}'.{format_suggestion(node.name, fields)} "
                f"The columns are: {', '.join(fields)}. String literals need single quotes."
            )
        return exp.column(node.name)

    def is_text_column(node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) and not node.table and type_families[node.name.lower()] == "text"

    def resolve_node(node: exp.Expr) -> exp.Expr:
        if node.find_ancestor(exp.Select):
            return node
        if isinstance(node, ORDERINGS) and all(map(is_text_column, node.iter_expressions())):
            return resolve_ordering(node)
        if not isinstance(node, exp.Column) or node.table:
            return node
        field, type_family = fields_by_name[node.name.lower()].copy(), type_families[node.name.lower()]
        conversion = _find_conversion(node, field, type_family, options, on_spark)
        if conversion is None:
            return field
        checks.append(conversion.build_check(option, on_spark))
        return field if isinstance(node.parent, exp.Cast) else conversion.value

    def resolve_ordering(node: exp.Expr) -> exp.Expr:
        """Order two text columns as numbers, or as text where neither field is a number."""
        left, right = (
            convert_to_number(side.name, fields_by_name[side.name.lower()], options.decimal, on_spark)
            for side in node.iter_expressions()
        )
        for conversion, other in ((left, right), (right, left)):
            check = conversion.build_check(option, on_spark)
            checks.append(
                build_expression("case when :other is not null then :check end", other=other.value, check=check)
            )
        return build_expression(
            "coalesce(:as_numbers, case when :left is null and :right is null then :as_text end)",
            as_numbers=type(node)(this=left.value.copy(), expression=right.value.copy()),
            as_text=type(node)(this=left.field.copy(), expression=right.field.copy()),
            left=left.value,
            right=right.value,
        )

    tree = _parse_condition(condition, option).transform(normalize_reference).unnest()
    # Conjuncts without a conversion stay outside the check, so that the engine can push them down to the scan.
    unchecked: list[exp.Expr] = []
    checked: list[exp.Expr] = []
    for conjunct in _split_conjuncts(tree):
        check_count = len(checks)
        bound = exp.Paren(this=exp.Paren(this=conjunct.copy()).transform(resolve_node))
        (checked if len(checks) > check_count else unchecked).append(bound)
    if not checked:
        return exp.paren(exp.and_(*unchecked))
    guarded = build_expression(
        "coalesce(:checked, case when :unchecked then :checks end)",
        checked=exp.and_(*checked),
        unchecked=exp.and_(exp.true(), *unchecked),
        checks=exp.Coalesce(this=checks[0], expressions=[*checks[1:], exp.null()]),
    )
    # On a typed source, each checked conjunct is repeated by itself, so that it can still prune partitions.
    pruning_conjuncts = [
        build_expression("coalesce(:conjunct, true)", conjunct=conjunct)
        for conjunct in checked
        if "string" in type_families.values()
    ]
    return exp.paren(exp.and_(*unchecked, *pruning_conjuncts, guarded))


def _find_conversion(
    node: exp.Column, field: exp.Expr, type_family: str, options: TextOptions, on_spark: bool
) -> Conversion | None:
    """Return the conversion that the context of the column reference `node` requires, if any."""
    if type_family not in ("text", "string"):
        return None
    parent = node.parent
    if isinstance(parent, exp.Cast):
        value: exp.Expr = exp.TryCast(this=field.copy(), to=parent.to.copy())
        return Conversion(node.name, field, value, f"a value of type {parent.to.sql(SPARK)}. {REMEDY}")
    if _is_used_as_time(node, options.time_format) or _is_date_function_argument(node):
        if type_family == "string" and _is_compared_with_strings(node):
            return None  # A typed string column is compared as text, which preserves partition pruning.
        value = build_expression(
            render_macro("fields", "compared_time", Sql(":field"), options.time_format), field=field
        )
        return Conversion(node.name, field, value, f"a time. {REMEDY}. --time-format sets the pattern")
    if _is_used_as_number(node):
        return convert_to_number(node.name, field, options.decimal, on_spark)
    if _is_used_as_boolean(node):
        value = build_expression("try_cast(:field as boolean)", field=field)
        return Conversion(node.name, field, value, f"a boolean. {REMEDY}")
    return None


def _is_date_function_argument(node: exp.Expr) -> bool:
    """Return whether `node` is implicitly cast to a date, as in year(node) or to_date(node)."""
    return isinstance(node.parent, exp.TsOrDsToDate) and not node.parent.args.get("format")


def _is_compared_with_strings(node: exp.Expr) -> bool:
    parent = node.parent
    return isinstance(parent, exp.Predicate) and all(
        operand is node or operand.is_string for operand in parent.iter_expressions()
    )


def _is_used_as_boolean(node: exp.Expr) -> bool:
    parent = node.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    if isinstance(parent, exp.Predicate):
        return any(isinstance(other, exp.Boolean) for other in parent.iter_expressions())
    return parent is None or isinstance(parent, exp.Connector | exp.Not)


def _is_used_as_time(node: exp.Expr, time_format: str | None) -> bool:
    parent = node.parent
    if not isinstance(parent, (*ORDERINGS, exp.Between, exp.EQ, exp.NEQ)):
        return False
    others = [other for other in parent.iter_expressions() if other is not node and not other.find(exp.Column)]
    # ISO dates can be tested for equality as text.
    compares_text = isinstance(parent, exp.EQ | exp.NEQ) and not time_format
    return any(
        other.find(exp.CurrentDate, exp.CurrentTimestamp)
        or (
            not (other.is_string and compares_text)
            and any(ISO_DATE.match(literal.name) for literal in other.find_all(exp.Literal))
        )
        for other in others
    )


def _is_used_as_number(node: exp.Expr) -> bool:
    parent = node.parent
    if isinstance(parent, exp.Predicate) and not isinstance(parent, exp.Like | exp.ILike):
        return any(
            other.is_number or isinstance(other.unnest(), NUMERIC_OPERATIONS) for other in parent.iter_expressions()
        )
    return isinstance(parent, NUMERIC_OPERATIONS)


def convert_to_number(name: str, field: exp.Expr, decimal: str | None, on_spark: bool) -> Conversion:
    """Return the conversion of `field`, the text column `name`, to a number with the `decimal` separator.

    The text is parsed like the value column. `on_spark` is passed to the SQL macros.
    """
    value = build_expression(
        render_macro("fields", "compared_number", Sql(":field"), decimal, on_spark, AMBIGUOUS_NUMBER_MESSAGE),
        field=field,
    )
    return Conversion(name, field, value, f"a number. {REMEDY}")
