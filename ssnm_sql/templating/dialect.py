"""Builds syntax nodes for names and literals, and translates Spark SQL to DuckDB's dialect."""

import re
from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from ssnm_sql.errors import InputError

SPARK = "spark"
DUCKDB = "duckdb"


def build_identifier(name: str) -> exp.Identifier:
    """Return `name` as a quoted identifier."""
    return exp.Identifier(this=name, quoted=True)


def is_keyword(name: str) -> bool:
    """Return whether `name` is a SQL keyword."""
    return name.upper() in sqlglot.Tokenizer.KEYWORDS


def build_column(name: str) -> exp.Column:
    """Return a reference to the column `name`."""
    return exp.Column(this=build_identifier(name))


def build_table(*parts: str) -> exp.Table:
    """Return a reference to the table whose name has these `parts`: [[catalog,] schema,] table."""
    identifiers = [build_identifier(part) for part in reversed(parts)]
    return exp.Table(**dict(zip(("this", "db", "catalog"), identifiers, strict=False)))


def build_double_literal(number: float) -> exp.Expr:
    """Return `number` as a DOUBLE literal. Without an exponent, both engines would parse it as a DECIMAL."""
    digits = repr(abs(float(number)))
    literal = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
    return exp.Paren(this=exp.Neg(this=literal)) if number < 0 else literal


def format_string_literal(value: str, dialect: str) -> str:
    """Return `value` as a string literal in `dialect`."""
    return exp.Literal.string(value).sql(dialect)


def build_exact_pattern(value: str) -> str:
    """Return a regular expression that matches `value` literally on both engines."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in value)


def build_expression(sql: str, **arguments: exp.Expr) -> exp.Expr:
    """Parse the Spark SQL expression `sql`, and replace each :name with its parenthesized value in `arguments`."""

    def bind_placeholder(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Placeholder):
            return node
        argument = arguments[node.name].copy()
        return argument if argument.is_string else exp.Paren(this=argument)

    return sqlglot.parse_one(f"({sql})", read=SPARK).transform(bind_placeholder)


def split_name(name: str, max_parts: int) -> Sequence[str]:
    """Split the dotted `name` into at most `max_parts` parts. A part in backticks or double quotes may contain dots."""
    parts, current_part, open_quote, previous_character = [], "", "", ""
    for character in name:
        if character == open_quote:
            open_quote = ""
        elif not open_quote and character in '`"' and (not current_part or previous_character == character):
            if current_part:
                current_part += character  # a doubled quote is a literal quote
            open_quote = character
        elif not open_quote and character == ".":
            parts.append(current_part)
            current_part = ""
        else:
            current_part += character
        previous_character = character
    parts.append(current_part)
    if open_quote or not all(parts) or len(parts) > max_parts:
        raise InputError(f"'{name}' is not a name of at most {max_parts} parts separated by dots.")
    return parts


def to_duckdb(spark_sql: str | exp.Expr) -> str:
    """Translate `spark_sql` to DuckDB's dialect. Remove hints, and rewrite three functions that sqlglot skips."""
    tree: exp.Expr = exp.maybe_parse(spark_sql, dialect=SPARK)
    for select in tree.find_all(exp.Select):
        select.set("hint", None)
    # The reverse order rewrites nested calls before the calls that contain them.
    for call in reversed(list(tree.find_all(exp.Func))):
        # Whether a function has its own node class depends on the version of sqlglot.
        function_name = (call.name if isinstance(call, exp.Anonymous) else call.key).lower()
        if function_name == "rint":
            call.replace(exp.Anonymous(this="round_even", expressions=[*call.iter_expressions(), exp.convert(0)]))
        elif function_name == "try_to_timestamp":
            call.replace(_translate_try_to_timestamp(call))
        elif function_name == "octet_length":
            call.set("this", "strlen")
    return tree.sql(DUCKDB, pretty=True, copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE)


def _translate_try_to_timestamp(call: exp.Func) -> exp.Expr:
    """Return DuckDB's equivalent of the `try_to_timestamp` call `call`."""
    parse_call = exp.func("to_timestamp", *call.expressions, dialect=SPARK)
    parse_call.set("safe", True)
    if isinstance(parse_call, exp.StrToTime) and call.expressions[1].is_string:
        pattern = call.expressions[1].name
        parse_call.set("format", exp.convert(_translate_time_pattern(pattern)))
        if pattern.endswith("X"):
            parse_call.set("this", build_expression("replace(:field, 'Z', '+00')", field=parse_call.this))
    return parse_call


def _translate_time_pattern(pattern: str) -> str:
    """Return Spark's datetime `pattern` as a strptime format. sqlglot handles neither quoted text nor X offsets."""
    segments = []
    for index, segment in enumerate(pattern.split("'")):
        is_quoted = index % 2 == 1
        if is_quoted:
            segments.append(segment.replace("%", "%%"))
        else:
            supported_pattern = exp.convert(re.sub("[Xx]+", "Z", segment))
            segments.append(exp.func("to_timestamp", "field", supported_pattern, dialect=SPARK).text("format"))
    return "".join(segments)
