"""Parses a measure file and restricts it to the subset of SQL that has the same semantics on both engines."""

import math
import re
from collections.abc import Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, TokenError

from ssnm_sql.errors import format_suggestion
from ssnm_sql.measure.files import MeasureFile
from ssnm_sql.templating.dialect import SPARK

TOTAL_NAMES = {"num_users", "num_items", "num_interactions"}
WINDOW_PARTITION_KEYS = {"per_item": "item_key", "per_user": "user_key"}
# For each part of a measure: the names that are allowed outside aggregates, and those allowed inside them.
ALLOWED_NAMES = {
    "preprocess": ({"value", "residual"}, {"value", "residual"}),
    "norm": (set(), {"value"}),
    "similarity": ({"dot", "support", "norm_i", "norm_j"}, {"value_i", "value_j", "gap", "days"}),
    "upper_bound": ({"norm_i", "norm_j"}, set()),
}
# A helper alias may shadow these names, unlike the other inputs.
ORDER_NAMES = {"gap", "days"}
INPUT_NAMES = TOTAL_NAMES.union(*(outside | inside for outside, inside in ALLOWED_NAMES.values()))

AGGREGATES: Mapping[type[exp.Expr], str] = {
    exp.Count: "count",
    exp.CountIf: "count_if",
    exp.Sum: "sum",
    exp.Avg: "avg",
    exp.Min: "min",
    exp.Max: "max",
    exp.Stddev: "stddev",
    exp.StddevPop: "stddev_pop",
    exp.StddevSamp: "stddev_samp",
    exp.Variance: "var_samp",
    exp.VariancePop: "var_pop",
    exp.Corr: "corr",
    exp.CovarPop: "covar_pop",
    exp.CovarSamp: "covar_samp",
}
FUNCTIONS: Mapping[type[exp.Expr], str] = {
    exp.Abs: "abs",
    exp.Sign: "sign",
    exp.Sqrt: "sqrt",
    exp.Pow: "pow",
    exp.Exp: "exp",
    exp.Ln: "ln",
    exp.Log: "log",
    exp.Floor: "floor",
    exp.Ceil: "ceil",
    exp.Round: "round",
    exp.Least: "least",
    exp.Greatest: "greatest",
    exp.Coalesce: "coalesce",
    exp.Nullif: "nullif",
    exp.If: "if",
}
FUNCTION_NAMES = sorted({*AGGREGATES.values(), *FUNCTIONS.values(), "log2", "log10", "xlogx"})
LOGICAL_OPERATORS = (exp.And, exp.Or, exp.Not)
CONDITIONS = (
    *LOGICAL_OPERATORS,
    exp.EQ,
    exp.NEQ,
    exp.GT,
    exp.GTE,
    exp.LT,
    exp.LTE,
    exp.Between,
    exp.Is,
    exp.Boolean,
)
OTHER_NODE_TYPES = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Paren, exp.Case, exp.Null, exp.Identifier)
MAX_NODES = 2000


def is_aggregate(node: exp.Expr) -> bool:
    """Return whether `node` is a call of an allowed aggregate function."""
    return type(node) in AGGREGATES


def get_column_names(node: exp.Expr) -> set[str]:
    """Return the names of the unqualified columns in `node`."""
    return {column.name for column in node.find_all(exp.Column) if not column.table}


def parse_measure(file: MeasureFile, parameters: Mapping[str, float]) -> dict[str, exp.Expr]:
    """Validate `file` under `parameters`, and return its parts by name, with helper aliases inlined.

    The parts are preprocess, norm, similarity and upper_bound. Only similarity is required.
    """
    helpers: dict[str, exp.Expr] = {}
    parts: dict[str, exp.Expr] = {}
    for entry in _parse_select_list(file, parameters):
        name = entry.alias.lower()
        if not isinstance(entry, exp.Alias):
            raise file.build_error(
                f"`{entry.sql(SPARK)}` has no alias. Add one with `as`.",
                near=next(iter(get_column_names(entry)), "select"),
            )
        if name in INPUT_NAMES - ORDER_NAMES or name in helpers or name in parts:
            raise file.build_error(f"The name '{name}' is already defined. Choose another alias.", near=f"as {name}")
        for node in entry.this.walk():
            _check_syntax(file, node, name)
        (parts if name in ALLOWED_NAMES else helpers)[name] = _expand_helpers(file, entry.this, helpers, name)
    if "similarity" not in parts:
        raise file.build_error(
            f"No expression is named 'similarity'.{_format_misspelling_hint('similarity', helpers)}", near="select"
        )
    _reject_unused_helpers(file, helpers)
    for name, expression in parts.items():
        _check_names(file, name, expression)
        _check_type(file, name, expression, expects_condition=False)
        if "norm" not in parts and get_column_names(expression) & {"norm_i", "norm_j"}:
            raise file.build_error(f"{name} uses norms, but no expression is named 'norm'.", near=name)
    return parts


def _parse_select_list(file: MeasureFile, parameters: Mapping[str, float]) -> list[exp.Expr]:
    try:
        statements = sqlglot.parse(file.render(parameters), read=SPARK)
    except ParseError as error:
        first_error = error.errors[0] if error.errors else {}
        message = f"SQL syntax error near '{first_error.get('highlight', '')}'. Check commas and parentheses."
        raise file.build_error(message, line=first_error.get("line", 1)) from error
    except (TokenError, RecursionError) as error:
        raise file.build_error(
            "A quote or comment is not closed, or parentheses are nested too deeply.", line=1
        ) from error
    statements = [statement for statement in statements if statement and not isinstance(statement, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Select):
        raise file.build_error("A measure must be one `select` with a list of named expressions.", near="select")
    for clause, value in statements[0].args.items():
        if value and clause != "expressions":
            keyword = clause.rstrip("_")
            raise file.build_error(f"A measure may contain only a select list. Remove `{keyword}`.", near=keyword)
    for node in statements[0].walk():
        node.comments = None
        if isinstance(node, exp.Identifier):
            node.set("this", node.name.lower())
    return statements[0].expressions


def _format_misspelling_hint(expected: str, helpers: Mapping[str, exp.Expr]) -> str:
    return next((f" Is '{name}' misspelled?" for name in helpers if format_suggestion(name, [expected])), "")


def _reject_unused_helpers(file: MeasureFile, helpers: Mapping[str, exp.Expr]) -> None:
    """Reject unused `helpers`, because a misspelled part name would otherwise be ignored silently."""
    for name, expression in helpers.items():
        if not expression.meta.get("used"):
            raise file.build_error(
                f"The alias '{name}' is unused.{format_suggestion(name, ALLOWED_NAMES) or ' Remove it.'}", near=name
            )


def _check_syntax(file: MeasureFile, node: exp.Expr, alias: str) -> None:
    match node:
        case exp.Window():
            extra_clauses = {key for key, value in node.args.items() if value} - {"this", "alias", "over"}
            if extra_clauses or node.alias not in WINDOW_PARTITION_KEYS or not is_aggregate(node.this):
                message = "Write a window as an aggregate `over per_item` or `over per_user`."
                raise file.build_error(
                    message + format_suggestion(node.alias, WINDOW_PARTITION_KEYS), near=node.alias or "over"
                )
        case exp.Round() | exp.Floor() | exp.Ceil() if digits := node.args.get("decimals"):
            if not (isinstance(node, exp.Round) and digits.is_int and 0 <= int(digits.to_py()) <= 15):
                raise file.build_error(
                    "Only round() accepts a scale, which must be an integer from 0 to 15.", near=alias
                )
        case exp.Anonymous() if node.name.lower() == "xlogx" and len(node.expressions) == 1:
            pass
        case exp.Literal() if node.is_number and math.isfinite(float(node.name)):
            pass
        case exp.Column() if node.table in ("", "i", "j") and not node.db:
            pass
        case exp.Star() if isinstance(node.parent, exp.Count):
            pass
        case exp.Min() | exp.Max() | exp.Count() if node.expressions:
            raise file.build_error("An aggregate takes one argument. See least() and greatest().", near=alias)
        case exp.Cast() if node.to.is_type("double"):
            pass
        case exp.BitwiseXor():
            raise file.build_error("^ is bitwise XOR in Spark SQL, not a power. Write pow(x, 2).", near=alias)
        case exp.DataType():
            pass
        case _ if type(node) in (*AGGREGATES, *FUNCTIONS, *CONDITIONS, *OTHER_NODE_TYPES):
            pass
        case exp.Func() if not isinstance(node, exp.Cast):
            name = node.name.lower() if isinstance(node, exp.Anonymous) else _get_source_name(file, node)
            raise file.build_error(
                f"{name}() is not among the functions that give the same result on Spark and DuckDB."
                f"{format_suggestion(name, FUNCTION_NAMES)} The allowed functions are: {', '.join(FUNCTION_NAMES)}.",
                near=name,
            )
        case _:
            raise file.build_error(
                f"`{node.sql(SPARK)[:60]}` is not allowed. A measure is limited to arithmetic on doubles, "
                "which gives the same result on Spark and DuckDB.",
                near=alias,
            )


def _get_source_name(file: MeasureFile, function: exp.Func) -> str:
    """Return the name by which `file` calls `function`. sqlglot maps synonyms to one node type."""
    called_names = set(re.findall(r"(\w+)\s*\(", file.text.lower()))
    synonyms = [re.split(r"\W", function.sql(SPARK))[0], *function.sql_names()]
    return next((name.lower() for name in synonyms if name.lower() in called_names), synonyms[0].lower())


def _expand_helpers(file: MeasureFile, expression: exp.Expr, helpers: Mapping[str, exp.Expr], alias: str) -> exp.Expr:
    def expand_column(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column) or node.table or (node.name in INPUT_NAMES and node.name not in helpers):
            return node
        if node.name not in helpers:
            suggestion = format_suggestion(node.name, [*INPUT_NAMES, *helpers]) or " Define it on an earlier line."
            raise file.build_error(
                f"Unknown name '{node.name}'.{suggestion}", line=node.this.meta.get("line"), near=alias
            )
        helpers[node.name].meta["used"] = True
        return exp.Paren(this=helpers[node.name].copy())

    expanded = expression.transform(expand_column)
    expanded.meta["used"] = False
    if sum(1 for _ in expanded.walk()) > MAX_NODES:
        raise file.build_error(
            f"'{alias}' has more than {MAX_NODES:,} terms after its helper aliases are inlined.", near=alias
        )
    return expanded


def _check_names(file: MeasureFile, part: str, expression: exp.Expr) -> None:
    outside, inside = ALLOWED_NAMES[part]
    for node in expression.walk():
        if is_aggregate(node):
            is_windowed = isinstance(node.parent, exp.Window)
            if is_windowed != (part == "preprocess") or not inside:
                rule = {
                    "preprocess": "requires `over per_item` or `over per_user` after each aggregate",
                    "upper_bound": "cannot contain aggregates",
                }.get(part, "cannot contain windows, which are allowed only in preprocess")
                raise file.build_error(f"{part} {rule}.", near=part)
            if not is_windowed and node.find_ancestor(*AGGREGATES):
                raise file.build_error(f"{part} has an aggregate inside an aggregate.", near=part)
        elif isinstance(node, exp.Column) and node.table:
            if part != "similarity" or node.find_ancestor(*AGGREGATES):
                raise file.build_error(
                    f"{node.table}.{node.name} is allowed only in similarity, outside aggregates.", near=node.name
                )
        elif isinstance(node, exp.Column):
            allowed = (inside if node.find_ancestor(*AGGREGATES) else outside) | TOTAL_NAMES
            if node.name not in allowed:
                alternatives = [
                    *sorted(outside),
                    *([f"aggregates of {' and '.join(sorted(inside))}"] if inside else []),
                ]
                message = f"{part} cannot use '{node.name}' there. It may use {', '.join(alternatives)}."
                raise file.build_error(message, line=node.this.meta.get("line"), near=part)


def _check_type(file: MeasureFile, part: str, node: exp.Expr, *, expects_condition: bool) -> None:
    """Reject a condition that is used as a number, and the reverse. DuckDB would cast it, but Spark raises."""
    node = node.unnest()
    if isinstance(node, CONDITIONS) != expects_condition:
        actual, expected = ("number", "condition") if expects_condition else ("condition", "number")
        message = f"{part} uses `{node.sql(SPARK)[:60]}`, a {actual}, as a {expected}. Use if(condition, 1, 0)."
        raise file.build_error(message, near=part)
    for child in node.iter_expressions():
        if isinstance(node, exp.If):
            is_simple_case = isinstance(node.parent, exp.Case) and node.arg_key == "ifs" and node.parent.this
            is_condition = child.arg_key == "this" and not is_simple_case
        else:
            is_condition = isinstance(node, (*LOGICAL_OPERATORS, exp.CountIf))
        _check_type(file, part, child, expects_condition=is_condition)
