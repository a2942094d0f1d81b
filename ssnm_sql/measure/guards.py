"""Rewrites a measure's arithmetic so that both engines compute it in doubles and neither raises."""

from sqlglot import exp

from ssnm_sql.templating.dialect import build_double_literal, build_expression


def guard_arithmetic(node: exp.Expr) -> exp.Expr:
    """Return a copy of `node` in which every undefined operation, such as a division by 0, evaluates to NULL."""
    # The wrapper gives the root a parent, so that it can be replaced like any other node.
    root = exp.Paren(this=node.copy())
    # If every condition is NULL, count_if() is 0 on Spark and NULL on DuckDB.
    for call in reversed(list(root.find_all(exp.CountIf))):
        call.replace(build_expression("count(case when :condition then 1 end)", condition=call.this).unnest())
    for child in reversed(list(root.this.dfs())):
        if not (isinstance(child.parent, exp.Round) and child.arg_key == "decimals"):
            rewritten = _rewrite_node(child)
            if rewritten is not None:
                child.replace(rewritten)
    return root


def _build_logarithm(argument: exp.Expr) -> exp.Expr:
    return build_expression("ln(case when :x > 0 then :x end)", x=argument)


def _build_quotient(dividend: exp.Expr, divisor: exp.Expr) -> exp.Expr:
    return build_expression("try_divide(:x, :y)", x=dividend, y=divisor)


def _rewrite_node(node: exp.Expr) -> exp.Expr | None:
    """Return the replacement of `node`, or None if it needs none."""
    if isinstance(node.parent, exp.Window):
        # An aggregate in a window is rewritten together with that window.
        return None
    match node:
        case exp.Literal():
            return build_double_literal(float(node.name))
        case exp.Div():
            return _build_quotient(node.this, node.expression)
        case exp.Ln() | exp.Log() if not node.expression:
            return _build_logarithm(node.this)
        case exp.Log():
            return _build_quotient(_build_logarithm(node.expression), _build_logarithm(node.this))
        case exp.Sqrt():
            return build_expression("sqrt(case when :x >= 0 then :x end)", x=node.this)
        case exp.Anonymous():
            # xlogx is the only anonymous function that passes validation.
            return build_expression("case when :x = 0 then 0e0 when :x > 0 then :x * ln(:x) end", x=node.expressions[0])
        case exp.Round():
            # Spark's round() uses BigDecimal, which takes longer than all other work on a pair.
            scale = build_double_literal(10.0 ** int(node.args["decimals"].name if node.args.get("decimals") else 0))
            return build_expression("rint(:x * :scale) / :scale", x=node.this, scale=scale)
        case exp.Floor() | exp.Ceil() | exp.Sign() | exp.Count():
            return build_expression("cast(:x as double)", x=node)
        case exp.Corr():
            return _build_correlation(node, None)
        case exp.Window() if isinstance(node.this, exp.Corr):
            return _build_correlation(node.this, node.args["alias"])
        case exp.Window() if isinstance(node.this, exp.Count):
            return build_expression("cast(:x as double)", x=node)
    return None


def _build_correlation(node: exp.Corr, window: exp.Identifier | None) -> exp.Expr:
    """Expand corr(), because Spark's version raises under ANSI mode if one argument is constant."""
    over = f" over {window.name}" if window else ""
    return build_expression(
        f"try_divide(covar_pop(:x, :y){over}, stddev_pop(:x + 0 * :y){over} * stddev_pop(:y + 0 * :x){over})",
        x=node.this,
        y=node.expression,
    )
