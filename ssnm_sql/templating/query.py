"""Renders the templates in sql/ to Spark SQL. Values are inserted as literals, so user text is never executed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from textwrap import indent
from types import MappingProxyType
from typing import Any, Final, TypeAlias

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Undefined
from markupsafe import Markup
from sqlglot import exp

from ssnm_sql.errors import InputError
from ssnm_sql.templating import dialect

# Text that is already SQL. Any other string is rendered as a string literal.
Sql = Markup

DECLARATION_LINE = re.compile(r"(?m)^-- (Inputs|Parameters): (.*)\n")


class Query:
    """An unexecuted template of sql/, identified by its file name without the directory, and its arguments."""

    def __init__(self, name: str, /, **arguments: Any) -> None:
        self.name: Final = name
        self.arguments: Final[Mapping[str, Any]] = MappingProxyType(arguments)

    def replace_inputs(self, **inputs: "Rows | None") -> "Query":
        """Return a copy in which each argument named in `inputs` is replaced, here and in the nested queries."""

        def replace_argument(name: str, value: Any) -> Any:
            if name in inputs:
                return inputs[name]
            return value.replace_inputs(**inputs) if isinstance(value, Query) else value

        arguments = {name: replace_argument(name, value) for name, value in self.arguments.items()}
        # An unchanged query keeps its identity, so it is still rendered as a single CTE.
        is_unchanged = all(arguments[name] is value for name, value in self.arguments.items())
        return self if is_unchanged else Query(self.name, **arguments)


# An input of a template: a table, or a query that is rendered as a CTE.
Rows: TypeAlias = exp.Table | Query


@dataclass(frozen=True)
class Declaration:
    """The names on the `-- Inputs:` and `-- Parameters:` lines of a template."""

    inputs: frozenset[str]
    parameters: frozenset[str]


def get_shipped_directory(name: str) -> Path:
    """Return the project's top-level directory `name`, in the installed package or in the source checkout."""
    package = Path(str(files("ssnm_sql")))
    if not package.is_dir():
        raise InputError("ssnm-sql cannot run from a zip file. Install it, or ship it with spark-submit --archives.")
    return (package / "shipped" if (package / "shipped").is_dir() else package.parent) / name


@cache
def list_template_files() -> Mapping[str, Path]:
    """Return the path of each template by name. Macro files are excluded."""
    return {path.stem: path for path in get_shipped_directory("sql").rglob("*.sql") if path.parent.name != "macros"}


@cache
def read_declaration(name: str) -> Declaration:
    """Return the inputs and parameters that the template `name` declares. Notes in parentheses are ignored."""
    names: dict[str, set[str]] = {"Inputs": set(), "Parameters": set()}
    for kind, entries in DECLARATION_LINE.findall(list_template_files()[name].read_text(encoding="utf-8")):
        names[kind] |= set(re.findall(r"\w+", re.sub(r"\(.*?\)", "", entries))) - {"none"}
    return Declaration(frozenset(names["Inputs"]), frozenset(names["Parameters"]))


def render_query(query: Query, *, on_spark: bool) -> str:
    """Return `query` as one SELECT, with each nested query as a CTE that is named after its file.

    The text is always Spark SQL. `on_spark` is False if it will be translated for DuckDB.
    """
    cte_names: dict[Query, str] = {}
    ctes: list[str] = []

    def render_template(query: Query) -> str:
        declaration = read_declaration(query.name)
        if undeclared := query.arguments.keys() - declaration.inputs - declaration.parameters:
            raise InputError(f"{query.name}.sql does not declare {', '.join(sorted(undeclared))} in its header.")

        def resolve_input(name: str) -> exp.Table | Sql:
            if name not in declaration.inputs or not query.arguments.get(name):
                raise InputError(f"{query.name}.sql reads '{name}', which is not one of its inputs.")
            rows: Rows = query.arguments[name]
            return rows if isinstance(rows, exp.Table) else Sql(add_cte(rows))

        path = list_template_files()[query.name].relative_to(get_shipped_directory("sql"))
        template = _create_environment().get_template(path.as_posix())
        text = template.render(query.arguments, ref=resolve_input, on_spark=on_spark)
        return re.sub(r"\n\s*\n", "\n\n", _remove_declarations(text)).strip()

    def add_cte(query: Query) -> str:
        if query not in cte_names:
            text = render_template(query)
            previous_count = sum(other.name == query.name for other in cte_names)
            name = f"{query.name}_{previous_count + 1}" if previous_count else query.name
            cte_names[query] = f"`{name}`" if dialect.is_keyword(name) else name
            ctes.append(f"{cte_names[query]} as (\n{indent(text, '    ')}\n)")
        return cte_names[query]

    text = render_template(query)
    if not ctes:
        return text
    # The query's own CTEs continue the list.
    body, has_ctes = re.subn(r"\A((?:--.*\n)*)\s*with ", r"\1", text)
    return "with " + ",\n\n".join(ctes) + (",\n\n" if has_ctes else "\n\n") + body


def render_macro(file: str, name: str, *arguments: Any) -> str:
    """Return the expression that the macro `name` of sql/macros/<file>.sql generates for `arguments`."""
    return str(getattr(_create_environment().get_template(f"macros/{file}.sql").module, name)(*arguments))


def _remove_declarations(text: str) -> str:
    """Remove the declarations from the leading comment only, because a string literal may contain the same text."""
    return re.sub(r"\A(?:--.*\n)*", lambda header: DECLARATION_LINE.sub("", header[0]), text)


def _format_value(value: Any) -> Sql:
    if isinstance(value, Sql):
        return value
    if isinstance(value, Undefined):
        return Sql(str(value))
    if isinstance(value, float):
        value = dialect.build_double_literal(value)
    sql = (value if isinstance(value, exp.Expr) else exp.convert(value)).sql(dialect.SPARK)
    if isinstance(value, str):
        # Spark substitutes ${env:NAME} even inside a literal.
        sql = sql.replace("${", "$' '{")
    return Sql(sql)


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(get_shipped_directory("sql")),
        undefined=StrictUndefined,
        autoescape=True,
        finalize=_format_value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        sql=Sql, literal=_format_value, listed=lambda values: Sql(", ").join(map(_format_value, values))
    )
    return environment
