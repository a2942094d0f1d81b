"""Translates SQL expressions to straight-line Python code, with SQL's semantics for NULL and NaN.

The code consists of generated variable names, the operators in this module, and numbers that were parsed as floats.
No identifier or string from the SQL is ever copied into it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

from sqlglot import exp

from ssnm_sql.kernel.program import KernelError

# An "integer" is a double with an integral value, and "text" is the code of a string in a dictionary.
Kind = Literal["integer", "double", "boolean", "text"]

NEVER = "False"
ARITHMETIC_OPERATORS: Mapping[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}
UNARY_FUNCTIONS: Mapping[type[exp.Expr], str] = {
    exp.Neg: "-",
    exp.Abs: "abs",
    exp.Sign: "np.sign",
    exp.Floor: "np.floor",
    exp.Ceil: "np.ceil",
    exp.Sqrt: "math.sqrt",
    exp.Exp: "math.exp",
}


@dataclass(frozen=True)
class Value:
    """The result of an expression: the variables or constants that hold its value and its NULL flag.

    The `code` of a boolean is False if it is NULL, so that it can be used directly as a filter.
    """

    code: str
    kind: Kind = "double"
    is_null: str = NEVER


NULL = Value("0.0", "integer", "True")


def build_unsupported_error(node: exp.Expr) -> KernelError:
    """Return the error for SQL that the kernel cannot express, which quotes the beginning of `node`."""
    return KernelError(f"the kernel does not support `{node.sql('spark', comments=False)[:60]}`")


class FunctionBody:
    """The statements of a generated function."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._variables: dict[str, str] = {}

    def assign(self, code: str) -> str:
        """Return a variable that holds the expression `code`. Equal expressions share one variable."""
        if code not in self._variables:
            self._variables[code] = f"v{len(self._variables)}"
            self.lines.append(f"{self._variables[code]} = {code}")
        return self._variables[code]

    def combine_flags(self, *flags: str) -> str:
        """Return a flag that is true if any of `flags` is."""
        variables = [flag for flag in flags if flag != NEVER]
        return self.assign(" | ".join(variables)) if len(variables) > 1 else next(iter(variables), NEVER)


def build_less_than(left: Value, right: Value) -> str:
    """Return the code for `left < right` on non-NULL values. In SQL, NaN is greater than every number."""
    if right.kind == "integer":
        return f"({left.code} < {right.code})"
    return f"((not {left.code} >= {right.code}) & ({left.code} == {left.code}))"


@dataclass(frozen=True)
class Translator:
    """Appends the code for expressions to `body`."""

    body: FunctionBody
    # Returns the value of a column, an aggregate or a scalar subquery.
    resolve_reference: Callable[[exp.Expr], Value]

    def translate(self, node: exp.Expr) -> Value:
        """Return the value of `node`. Raise KernelError if the kernel cannot express it."""
        match node:
            case exp.Paren() | exp.Alias():
                return self.translate(node.this)
            case exp.Column() | exp.AggFunc() | exp.Subquery():
                return self.resolve_reference(node)
            case exp.Null():
                return NULL
            case exp.Boolean():
                return Value(repr(bool(node.this)), "boolean")
            case exp.Literal() if node.is_number and math.isfinite(number := float(node.name)):
                return Value(repr(number), "integer" if number.is_integer() and number < 2**53 else "double")
            case exp.Cast():
                return self._translate_cast(node)
            case exp.If() | exp.Case() | exp.Coalesce() | exp.Nullif() | exp.Greatest() | exp.Least():
                return self._translate_choice(node)
            case exp.Predicate() | exp.Connector() | exp.Not() | exp.IsNan():
                return self._translate_condition(node)
        return self._translate_arithmetic(node)

    def translate_number(self, node: exp.Expr) -> Value:
        """Return the value of `node`, which must be numeric."""
        value = self.translate(node)
        if value.kind not in ("integer", "double"):
            raise build_unsupported_error(node.parent or node)
        return value

    def translate_condition(self, node: exp.Expr) -> Value:
        """Return the value of `node`, which must be boolean."""
        value = self.translate(node)
        if value.kind != "boolean":
            raise build_unsupported_error(node)
        return value

    def _compute(self, code: str, kind: Kind, *null_flags: str) -> Value:
        is_null = self.body.combine_flags(*null_flags)
        if kind == "boolean" and is_null != NEVER:
            code = f"({code}) & (not {is_null})"
        return Value(self.body.assign(code), kind, is_null)

    def _translate_cast(self, node: exp.Cast) -> Value:
        value = self.translate_number(node.this)
        # The engines disagree about casting a fraction to an integer.
        if node.to.is_type("double") or (node.to.is_type("int", "bigint") and value.kind == "integer"):
            return value
        raise build_unsupported_error(node)

    def _translate_arithmetic(self, node: exp.Expr) -> Value:
        operands = [self.translate_number(child) for child in node.iter_expressions()]
        null_flags = [operand.is_null for operand in operands]
        kind: Kind = "integer" if all(operand.kind == "integer" for operand in operands) else "double"
        match node, [operand.code for operand in operands]:
            case _, [left, right] if type(node) in ARITHMETIC_OPERATORS:
                return self._compute(f"{left} {ARITHMETIC_OPERATORS[type(node)]} {right}", kind, *null_flags)
            case exp.Div() | exp.SafeDivide(), [left, right]:
                return self._compute(f"{left} / {right}", "double", *null_flags, self.body.assign(f"{right} == 0.0"))
            case exp.Pow(), [left, right]:
                return self._compute(f"math.pow({left}, {right})", "double", *null_flags)
            case exp.Ln(), [argument]:
                is_undefined = self.body.assign(f"{argument} <= 0.0")
                return self._compute(f"math.log({argument})", "double", *null_flags, is_undefined)
            case _, [argument] if type(node) in UNARY_FUNCTIONS:
                kind = "double" if isinstance(node, exp.Sqrt | exp.Exp) else kind
                return self._compute(f"{UNARY_FUNCTIONS[type(node)]}({argument})", kind, *null_flags)
            # Whether a function has its own node class depends on the version of sqlglot.
            case _, [argument] if (node.name if isinstance(node, exp.Anonymous) else node.key).lower() == "rint":
                return self._compute(f"np.rint({argument})", kind, *null_flags)
        raise build_unsupported_error(node)

    def _translate_condition(self, node: exp.Expr) -> Value:
        match node:
            case exp.And() | exp.Or():
                return self._connect(type(node), *map(self.translate_condition, (node.this, node.expression)))
            case exp.Not():
                return self._negate(self.translate_condition(node.this))
            case exp.Is() if isinstance(node.expression, exp.Null):
                is_null = Value(self.translate(node.this).is_null, "boolean")
                return self._negate(is_null) if node.args.get("negate") else is_null
            case exp.IsNan():
                value = self.translate_number(node.this)
                return replace(self._compute(f"{value.code} != {value.code}", "boolean", value.is_null), is_null=NEVER)
            case exp.EQ() | exp.NEQ():
                is_equal = self._test_equality(node, self.translate(node.this), self.translate(node.expression))
                return is_equal if isinstance(node, exp.EQ) else self._negate(is_equal)
            case exp.LT() | exp.GTE():
                is_less = self._test_less_than(node.this, node.expression)
                return is_less if isinstance(node, exp.LT) else self._negate(is_less)
            case exp.GT() | exp.LTE():
                is_greater = self._test_less_than(node.expression, node.this)
                return is_greater if isinstance(node, exp.GT) else self._negate(is_greater)
            case exp.Between() if not node.args.get("symmetric"):
                is_below = self._test_less_than(node.this, node.args["low"])
                return self._negate(self._connect(exp.Or, is_below, self._test_less_than(node.args["high"], node.this)))
        raise build_unsupported_error(node)

    def _negate(self, value: Value) -> Value:
        return self._compute(f"not {value.code}", "boolean", value.is_null)

    def _connect(self, operator: type[exp.Expr], left: Value, right: Value) -> Value:
        """Apply `operator`, which is AND or OR, in three-valued logic."""
        if operator is exp.And:
            return self._negate(self._connect(exp.Or, self._negate(left), self._negate(right)))
        is_true = self.body.assign(f"{left.code} | {right.code}")
        has_null = self.body.combine_flags(left.is_null, right.is_null)
        is_null = NEVER if has_null == NEVER else self.body.assign(f"{has_null} & (not {is_true})")
        return Value(is_true, "boolean", is_null)

    def _test_equality(self, node: exp.Expr, left: Value, right: Value) -> Value:
        code = f"{left.code} == {right.code}"
        if _unify_kinds(node, [left, right]) == "double":
            code = f"({code}) | (({left.code} != {left.code}) & ({right.code} != {right.code}))"
        return self._compute(code, "boolean", left.is_null, right.is_null)

    def _test_less_than(self, left_node: exp.Expr, right_node: exp.Expr) -> Value:
        left, right = self.translate_number(left_node), self.translate_number(right_node)
        return self._compute(build_less_than(left, right), "boolean", left.is_null, right.is_null)

    def _translate_choice(self, node: exp.Expr) -> Value:
        """Translate a function that returns one of its arguments. No operation raises, so all are evaluated."""

        def choose(condition: str, first: Value, second: Value) -> Value:
            kind = _unify_kinds(node, [first, second])
            # The value of a NULL is arbitrary, unless it is boolean.
            null_code = "False" if kind == "boolean" else "0.0"
            first_code, second_code = (null_code if value is NULL else value.code for value in (first, second))
            is_null = first.is_null
            if second.is_null != is_null:
                is_null = self.body.assign(f"{first.is_null} if {condition} else {second.is_null}")
            return Value(self.body.assign(f"{first_code} if {condition} else {second_code}"), kind, is_null)

        def choose_non_null(first: Value, second: Value) -> Value:
            return first if first.is_null == NEVER else choose(first.is_null, second, replace(first, is_null=NEVER))

        def choose_extreme(first: Value, second: Value) -> Value:
            lower, higher = (first, second) if isinstance(node, exp.Greatest) else (second, first)
            prefers_second = self._compute(build_less_than(lower, higher), "boolean", second.is_null).code
            return choose(self.body.combine_flags(first.is_null, prefers_second), second, first)

        match node:
            case exp.Coalesce():
                return reduce(choose_non_null, map(self.translate, node.iter_expressions()))
            case exp.Greatest() | exp.Least():
                return reduce(choose_extreme, map(self.translate_number, node.iter_expressions()))
            case exp.Nullif():
                value = self.translate(node.this)
                return choose(self._test_equality(node, value, self.translate(node.expression)).code, NULL, value)
        is_case = isinstance(node, exp.Case)
        default = node.args.get("default" if is_case else "false")
        result = self.translate(default) if default else NULL
        for branch in reversed(node.args["ifs"] if is_case else [node]):
            if is_case and node.this:
                condition = self._test_equality(node, self.translate(node.this), self.translate(branch.this))
            else:
                condition = self.translate_condition(branch.this)
            result = choose(condition.code, self.translate(branch.args["true"]), result)
        return result


def _unify_kinds(node: exp.Expr, values: Sequence[Value]) -> Kind:
    """Return the common kind of `values`, which are operands of `node`."""
    kinds = {value.kind for value in values if value is not NULL} or {NULL.kind}
    if kinds == {"integer", "double"}:
        return "double"
    if len(kinds) > 1:
        raise build_unsupported_error(node)
    return kinds.pop()
