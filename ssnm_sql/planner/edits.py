"""Detects edits to the algorithm's SQL that the fast plans would ignore. Such a join runs with the plain plan."""

import hashlib
import re
from collections.abc import Collection

import sqlglot
from sqlglot import exp

from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import Query, list_template_files
from ssnm_sql.workspace import Workspace

# By the template that ranks a join: the template that produces its pairs, and the one that it ranks.
PAIRS_INPUTS = {"ranked_similarities": "item_pairs", "ranked_candidates": "candidates"}
SCORED_INPUTS = {"ranked_similarities": "similarities", "ranked_candidates": "rules"}
# The fast plans implement these files themselves. After changing one together with the plans, update its digest.
REPLACED_TEMPLATE_DIGESTS = {
    "item_pairs": "cddb6c143bc0849c",
    "ranked_similarities": "78a480a1a9625767",
    "candidates": "b2db5fc65fe698b4",
    "ranked_candidates": "4b15b9a62f7c1756",
}
# As shipped, these files give an infinite score to each pair that blocking_side.sql blocks.
SCORES_TEMPLATE_DIGESTS = {"scores": "0220dea87f149fe7", "rating_scores": "2ec402f93aac3d57"}
# The fast plans apply these clauses of rules.sql to the inputs of the join instead.
REPLACED_RULE_CLAUSES = (
    '{% if blocked_pairs %} left anti join {{ ref("blocked_pairs") }} as blocked_pairs using (user_key, item_key) {%',
    '{% if target_users %} left semi join {{ ref("target_users") }} as target_users using (user_key) {%',
    '{% if eligible_items %} left semi join {{ ref("eligible_items") }} as eligible_items using (item_key) {%',
)


def read_normalized_template(name: str) -> str:
    """Return the text of the template `name` without comment lines, and with single spaces."""
    text = list_template_files()[name].read_text(encoding="utf-8")
    return " ".join(re.sub(r"(?m)^\s*--.*$", "", text).split())


def compute_digest(name: str) -> str:
    """Return a digest of the template `name` that ignores comment lines and white space."""
    return hashlib.sha256(read_normalized_template(name).encode()).hexdigest()[:16]


def find_unsupported_edit(workspace: Workspace, ranked: Query, pair_columns: Collection[str]) -> str | None:
    """Return why only the plain plan can compute `ranked`, or None if the fast plans give the same rows.

    `pair_columns` are the columns of the joined pairs that the fast plans provide.
    """
    pairs_input = PAIRS_INPUTS[ranked.name]
    for name in (pairs_input, ranked.name):
        if compute_digest(name) != REPLACED_TEMPLATE_DIGESTS[name]:
            return f"{name}.sql has been edited"
    if "rules" in ranked.arguments and not all(
        clause in read_normalized_template("rules") for clause in REPLACED_RULE_CLAUSES
    ):
        return "the joins of rules.sql have been edited"
    scored = ranked.arguments[SCORED_INPUTS[ranked.name]]
    sql = workspace.render_query(scored.replace_inputs(**{pairs_input: dialect.build_table(pairs_input)}))
    try:
        tree = sqlglot.parse_one(sql, read=dialect.SPARK)
    except sqlglot.errors.SqlglotError:
        # Spark accepts syntax that sqlglot does not, and reports a missing column itself.
        return None
    if missing_names := _list_columns_read(tree, pairs_input) - set(pair_columns):
        return f"the other plans do not provide the column {min(missing_names)} of {pairs_input}.sql"
    if _combines_lists(tree, pairs_input):
        return f"the SQL that scores {pairs_input}.sql combines the rows of several pairs"
    return None


def has_shipped_scores(scores: Query) -> bool:
    """Return whether the template of `scores` is unedited, and therefore drops the pairs that the plans block."""
    return compute_digest(scores.name) == SCORES_TEMPLATE_DIGESTS[scores.name]


def _combines_lists(tree: exp.Expr, table_name: str) -> bool:
    """Return whether the rows that `tree` derives from `table_name` are read twice, limited, or used in a window."""
    references = [table for table in tree.find_all(exp.Table) if table.name == table_name]
    if len(references) != 1:
        return bool(references)
    node: exp.Expr | None = references[0]
    while node := node and node.find_ancestor(exp.Select, exp.CTE):
        if isinstance(node, exp.CTE):
            return _combines_lists(tree, node.alias)
        if node.args.get("limit") or any(window.parent_select is node for window in node.find_all(exp.Window)):
            return True
    return False


def _list_columns_read(tree: exp.Expr, table_name: str) -> set[str]:
    """Return the columns of each SELECT in `tree` whose only relation is `table_name`."""
    names = set()
    for table in tree.find_all(exp.Table):
        select = table.parent_select
        if table.name == table_name and select and not select.args.get("joins"):
            columns = {column.name for column in select.find_all(exp.Column) if column.parent_select is select}
            names |= columns - {entry.alias for entry in select.expressions}
    return {name.lower() for name in names}
