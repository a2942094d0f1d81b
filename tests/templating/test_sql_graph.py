"""The templates in sql/ declare what they read, and sql/README.md describes them correctly."""

import ast
import re

import pytest
from jinja2 import Environment, meta
from support.harness import ROOT

from ssnm_sql import InputError
from ssnm_sql.templating.query import Query, list_template_files, read_declaration, render_query
from ssnm_sql.templating.relations import count_rows, select_constants
from ssnm_sql.workspace import Workspace

FILES = list_template_files()
README = (ROOT / "sql/README.md").read_text()
ALGORITHM = [name for name, path in FILES.items() if re.search(r"/sql/(\d_\w+|ratings)/", path.as_posix())]
FOUR_USERS = {"u1": "mug tea", "u2": "mug pot tea", "u3": "pot tea", "u4": "mug"}
ITEMS = ("mug", "pot", "tea")


def find_query_names():
    """Return the string constants in the first argument of each Query call in the package."""
    trees = (ast.parse(path.read_text()) for path in (ROOT / "ssnm_sql").rglob("*.py"))
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    arguments = (call.args[0] for call in calls if getattr(call.func, "id", None) == "Query")
    branches = (
        node for name in arguments for node in ([name.body, name.orelse] if isinstance(name, ast.IfExp) else [name])
    )
    return {node.value for node in branches if isinstance(node, ast.Constant)}


def test_template_names_are_unique():
    assert len(FILES) == len([path for path in (ROOT / "sql").rglob("*.sql") if path.parent.name != "macros"])


def test_queries_and_templates_correspond():
    assert find_query_names() == FILES.keys()


def test_templates_declare_grain_and_inputs():
    violations = []
    for name, path in FILES.items():
        text = path.read_text()
        header = re.match(r"(?:--.*\n)*?-- Inputs: (.*)\n", text)
        if not header or (name in ALGORITHM and not text.startswith("-- One row")):
            violations.append(f"{name} has no header")
            continue
        entries = {entry.strip() for entry in re.sub(r" \(.*?\)", "()", header[1]).split(",")} - {"none", *FILES}
        violations += [f"{name}: {entry} is not a file, and has no note" for entry in entries if "()" not in entry]
        undeclared = set(re.findall(r'ref\("(\w+)"\)', text)) - read_declaration(name).inputs
        violations += [f"{name} does not declare {entry}" for entry in undeclared]
        # Spark 3.5 rejects a CTE that shadows an outer one, and templates are rendered as CTEs.
        ctes = set(re.findall(r"(?m)^(?:with )?(\w+) as \($", text))
        violations += [f"{name} has a CTE named like {cte}.sql" for cte in ctes & FILES.keys()]
    assert violations == []


def test_templates_declare_exactly_their_parameters():
    environment = Environment()
    environment.filters.update(dict.fromkeys(("sql", "literal", "listed"), str))
    violations = {}
    for name, path in FILES.items():
        declaration = read_declaration(name)
        variables = meta.find_undeclared_variables(environment.parse(path.read_text()))
        local_names = set(re.findall(r"{%-? set (\w+)", path.read_text())) - declaration.parameters
        if difference := (variables - declaration.inputs - local_names - {"ref", "on_spark"}) ^ declaration.parameters:
            violations[name] = difference
    assert violations == {}


def test_missing_input_is_rejected():
    with pytest.raises(InputError, match="users.sql reads 'events'"):
        render_query(Query("users"), on_spark=False)


def test_undeclared_argument_is_rejected():
    with pytest.raises(InputError, match="users.sql does not declare limit"):
        render_query(Query("users", events=Query("empty_lists"), limit=3), on_spark=False)


def test_literal_that_resembles_declaration_is_preserved():
    text = "a\n-- Inputs: b\nc"
    assert "-- Inputs: b" in render_query(select_constants(label=text), on_spark=True)


def test_replace_inputs_reaches_nested_queries_and_keeps_unchanged_ones():
    old, new, other = (select_constants(value=value) for value in range(3))
    query = Query("union_all", first=count_rows(old), second=other, columns=["*"])
    replaced = query.replace_inputs(source=new)
    assert replaced.arguments["first"].arguments["source"] is new
    assert replaced.arguments["second"] is other
    assert query.arguments["first"].arguments["source"] is old


def test_readme_names_every_algorithm_file():
    assert [name for name in ALGORITHM if f"`{name}`" not in README] == []
    assert set(re.findall(r"(\w+)\.sql", README)) <= {*FILES, *(path.stem for path in ROOT.glob("measures/*.sql"))}


def format_field(column, value):
    if column == "user_key":
        return list(FOUR_USERS)[value]
    if column.endswith("_key") or column in ("item_i", "item_j"):
        return ITEMS[value]
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def test_readme_example_matches_intermediate_tables(duckdb_engine, monkeypatch):
    tables, render = {}, Workspace.render_query

    def capture_tables(workspace, query):
        for argument in query.arguments.values():
            if isinstance(argument, Query):
                capture_tables(workspace, argument)
        if query.name in ALGORITHM and query.name not in tables:
            tables[query.name] = workspace.engine.fetch_rows(render(workspace, query))
        return render(workspace, query)

    monkeypatch.setattr(Workspace, "render_query", capture_tables)
    duckdb_engine.run([(user, item) for user, items in FOUR_USERS.items() for item in items.split()])
    example = README.partition("## Four users")[2]
    documented = re.findall(r"(?s)```text\n(\w+)[^\n]*\n([^\n]*)\n(.*?)```", example)
    for name, header, rows in documented:
        expected = sorted([format_field(column, row[column]) for column in header.split()] for row in tables[name])
        assert sorted(row.split() for row in rows.splitlines()) == expected, name
    assert [name for name in tables if f"`{name}`" not in example] == []
    assert {"item_pairs", "candidates", "learned_weights", "recommendations"} <= {name for name, _, _ in documented}
