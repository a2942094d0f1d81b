"""Compiles a measure file into the expressions that the templates evaluate at each stage."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from sqlglot import exp

from ssnm_sql.config.model import MeasureOptions
from ssnm_sql.measure import files, language
from ssnm_sql.measure.guards import guard_arithmetic
from ssnm_sql.measure.language import TOTAL_NAMES, WINDOW_PARTITION_KEYS, get_column_names, is_aggregate
from ssnm_sql.templating.dialect import SPARK

NamedExpressions = dict[str, exp.Expr]

# Both are measured from i to j, so they are negative if j came first.
ORDER_EXPRESSIONS = {"gap": "cast(position_j - position_i as double)", "days": "((time_j - time_i) / 86400e0)"}


@dataclass(frozen=True)
class Attribute:
    """A column of --items. It is text if it is tested for equality with a column or for NULL, and otherwise numeric."""

    column: str
    is_text: bool


@dataclass(frozen=True)
class Measure:
    """A compiled measure."""

    file: files.MeasureFile
    parameters: Mapping[str, float]
    # The window columns of `preprocess`, innermost layer first, because SQL does not allow nested windows.
    windows: list[NamedExpressions]
    preprocess: exp.Expr
    norm: exp.Expr | None
    # The parts of the similarity that depend on only item i or only item j. They are computed once per item.
    terms_by_side: Mapping[str, NamedExpressions]
    # The aggregates over a pair's shared users, in addition to their count.
    aggregates: NamedExpressions
    similarity: exp.Expr
    upper_bound: exp.Expr | None
    uses_values: bool
    uses_residuals: bool
    uses_totals: bool
    uses_order: bool
    uses_gap: bool
    attributes: Mapping[str, Attribute]

    @property
    def terms(self) -> NamedExpressions:
        """The per-item terms of both sides."""
        return {name: term for terms in self.terms_by_side.values() for name, term in terms.items()}

    def get_payload_columns(self, side: str) -> list[str]:
        """Return the columns of `side`, which is "i" or "j", that the aggregates read."""
        return [
            name
            for name in (f"value_{side}", f"position_{side}", f"time_{side}")
            if any(name in get_column_names(aggregate) for aggregate in self.aggregates.values())
        ]


def load_measure(options: MeasureOptions) -> Measure:
    """Locate and compile the measure of `options`."""
    return compile_file(files.find_measure_file(options.measure, options.measures_dir), options.param)


def compile_file(
    file: files.MeasureFile,
    explicit_parameters: Mapping[str, float],
    *,
    all_ones: bool = False,
    same_sides: bool = False,
    totals: exp.Table | None = None,
) -> Measure:
    """Compile `file` with `explicit_parameters`. Names such as num_users are read from the table `totals`.

    Two flags reduce the payload columns of the join: `all_ones` if every value is 1, and `same_sides` if both sides
    of the join are the same rows.
    """

    def finalize_expression(expression: exp.Expr, **new_names: str) -> exp.Expr:
        return _resolve_references(expression, totals or exp.to_table("totals"), new_names)

    def finalize_all(expressions: NamedExpressions, **new_names: str) -> NamedExpressions:
        return {name: finalize_expression(expression, **new_names) for name, expression in expressions.items()}

    parameters = file.resolve_parameters(explicit_parameters)
    parts = language.parse_measure(file, parameters)
    preprocess = parts.get("preprocess", exp.column("value"))
    input_names = get_column_names(preprocess)

    simplified = _replace_columns(preprocess, {"value": exp.convert(1)}) if all_ones else preprocess
    similarity, attributes = _extract_attributes(parts["similarity"])
    similarity = guard_arithmetic(_expand_dot(similarity, simplified, same_sides=same_sides))
    similarity = _replace_columns(
        similarity, {name: exp.maybe_parse(sql, dialect=SPARK) for name, sql in ORDER_EXPRESSIONS.items()}
    )
    similarity, aggregates = _extract_subexpressions(similarity, "aggregate", is_aggregate)
    terms = {}
    for side in "ij":
        item_columns = {f"{name}_{side}": name for name in ("norm", *attributes)}
        similarity, side_terms = _extract_subexpressions(
            similarity, f"term_{side}", _build_dependency_predicate(item_columns)
        )
        terms[side] = finalize_all(side_terms, **item_columns)
    outer_preprocess, windows = _extract_window_layers(guard_arithmetic(preprocess))
    return Measure(
        file=file,
        parameters=parameters,
        windows=[finalize_all(layer) for layer in windows],
        preprocess=finalize_expression(outer_preprocess),
        norm=finalize_expression(guard_arithmetic(parts["norm"])) if "norm" in parts else None,
        terms_by_side={side: side_terms for side, side_terms in terms.items() if side_terms},
        aggregates=finalize_all(aggregates),
        similarity=finalize_expression(similarity),
        upper_bound=finalize_expression(guard_arithmetic(parts["upper_bound"])) if "upper_bound" in parts else None,
        uses_values=bool(input_names & {"value", "residual"}),
        uses_residuals="residual" in input_names,
        uses_totals=any(get_column_names(part) & TOTAL_NAMES for part in parts.values()),
        uses_order=bool(get_column_names(parts["similarity"]) & ORDER_EXPRESSIONS.keys()),
        uses_gap="gap" in get_column_names(parts["similarity"]),
        attributes=attributes,
    )


def _extract_attributes(similarity: exp.Expr) -> tuple[exp.Expr, dict[str, Attribute]]:
    """Replace each column such as i.price with a name such as attribute_1_i, and return the attributes by name."""
    names: dict[Attribute, str] = {}
    similarity = exp.Paren(this=similarity.copy())
    columns = [column for column in similarity.find_all(exp.Column) if column.table]
    for column, is_text in [(column, _is_text_attribute(column)) for column in columns]:
        name = names.setdefault(Attribute(column.name, is_text), f"attribute_{len(names) + 1}")
        column.replace(exp.column(f"{name}_{column.table}"))
    return similarity.this, {name: attribute for attribute, name in names.items()}


def _is_text_attribute(column: exp.Column) -> bool:
    comparison = column.find_ancestor(exp.EQ, exp.NEQ, exp.Is)
    sides = [side.unnest() for side in comparison.iter_expressions()] if comparison else []
    return any(side is column for side in sides) and all(
        isinstance(side, exp.Null) or (isinstance(side, exp.Column) and side.table) for side in sides
    )


def _expand_dot(similarity: exp.Expr, preprocess: exp.Expr, *, same_sides: bool) -> exp.Expr:
    """Replace `dot` in `similarity` with the cheapest expression that is valid under `preprocess`."""
    is_one = preprocess.unnest().is_number and float(preprocess.unnest().to_py()) == 1
    varies_by_item = any(window.alias == "per_item" for window in preprocess.find_all(exp.Window)) or any(
        column.name not in TOTAL_NAMES and not column.find_ancestor(exp.Window)
        for column in preprocess.find_all(exp.Column)
    )
    dot = exp.column("support") if is_one else exp.maybe_parse("sum(value_i * value_j)", dialect=SPARK)
    similarity = _replace_columns(similarity, {"dot": dot})
    # If the value is constant within a history, the join requires it from one side only.
    return (
        similarity
        if varies_by_item or not same_sides
        else _replace_columns(similarity, {"value_j": exp.column("value_i")})
    )


def _replace_columns(expression: exp.Expr, replacements: Mapping[str, exp.Expr]) -> exp.Expr:
    return expression.transform(
        lambda node: (
            replacements[node.name].copy() if isinstance(node, exp.Column) and node.name in replacements else node
        )
    )


def _build_dependency_predicate(item_columns: Collection[str]) -> Callable[[exp.Expr], bool]:
    """Return a predicate for nodes that read only `item_columns` and the totals."""

    def is_item_term(node: exp.Expr) -> bool:
        names = get_column_names(node)
        is_branch = isinstance(node, exp.If) and node.arg_key == "ifs"
        return bool(names) and names <= {*item_columns, *TOTAL_NAMES} and not is_branch

    return is_item_term


def _extract_subexpressions(
    expression: exp.Expr, prefix: str, predicate: Callable[[exp.Expr], bool]
) -> tuple[exp.Expr, NamedExpressions]:
    """Replace each outermost node that satisfies `predicate` with a column, and return the columns' definitions."""
    names: dict[exp.Expr, str] = {}

    def replace_node(node: exp.Expr) -> exp.Expr:
        if not predicate(node):
            return node
        return exp.column(names.setdefault(node.unnest().copy(), f"{prefix}_{len(names) + 1}"))

    return expression.transform(replace_node), {name: node for node, name in names.items()}


def _extract_window_layers(preprocess: exp.Expr) -> tuple[exp.Expr, list[NamedExpressions]]:
    layers: list[NamedExpressions] = []
    while preprocess.find(exp.Window):
        preprocess, layer = _extract_subexpressions(
            preprocess,
            f"window_{len(layers) + 1}",
            lambda node: isinstance(node, exp.Window) and not node.this.find(exp.Window),
        )
        for name, window in layer.items():
            layer[name] = exp.Window(this=window.this, partition_by=[exp.column(WINDOW_PARTITION_KEYS[window.alias])])
        layers.append(layer)
    return preprocess, layers


def _resolve_references(expression: exp.Expr, totals: exp.Table, new_names: Mapping[str, str]) -> exp.Expr:
    """Apply `new_names`, replace each total with a subquery on `totals`, and remove redundant parentheses."""
    replacements: NamedExpressions = {name: exp.column(new_name) for name, new_name in new_names.items()}
    for total in TOTAL_NAMES & get_column_names(expression):
        replacements[total] = exp.select(total).from_(totals.copy()).subquery()
    finalized = _replace_columns(expression, replacements)
    for parentheses in list(finalized.find_all(exp.Paren)):
        is_argument = isinstance(parentheses.parent, exp.Func) and not isinstance(parentheses.parent, exp.Connector)
        is_atom = isinstance(parentheses.this, exp.Paren | exp.Column | exp.Literal | exp.Subquery | exp.Func)
        if parentheses.parent and not isinstance(parentheses.this, exp.Connector) and (is_argument or is_atom):
            parentheses.replace(parentheses.this)
    return finalized
