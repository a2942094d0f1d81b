"""An edit to the algorithm's SQL takes effect under every plan, and the run reports which plan could express it."""

import pytest
from support.harness import assert_rows_equal, generate_ratings

from ssnm_sql.planner import edits

ROWS = generate_ratings(30, users=40, items=20)
RULES_FROM = 'from {{ ref("scores") }} as scores\n'
JOIN_ITEMS = 'join {{ ref("items") }} as items on items.key = item_key\n'
# Template, old text, new text, the join that it belongs to, the plan that runs, and the reason.
EDITS = [
    ("item_pairs", "j.user_key = i.user_key", "j.user_key = i.user_key and i.user_key > 9", "similarity", "plain",
     "item_pairs.sql has been edited"),
    ("ranked_similarities", "desc nulls last, item_j", "nulls last, item_j", "similarity", "plain",
     "ranked_similarities.sql has been edited"),
    ("candidates", "using (source_key)", "using (source_key) where source_key > 5", "recommendation", "plain",
     "candidates.sql has been edited"),
    ("ranked_candidates", "desc, item_key", "asc, item_key", "recommendation", "plain",
     "ranked_candidates.sql has been edited"),
    ("rules", "{% if blocked_pairs %}", "{% if blocked_pairs and false %}", "recommendation", "plain",
     "the joins of rules.sql have been edited"),
    ("cooccurrences", "group by", "where user_key > 9 and value_j < 0.6 group by", "similarity", "plain",
     "the column value_j"),
    ("cooccurrences", "group by", "where user_key > 9 group by", "similarity", "native", ""),
    ("rules", "item_key, score,", "item_key, score / (1 + item_key) as score,", "recommendation", "native", ""),
    ("rules", RULES_FROM, RULES_FROM + """left anti join (select * from {{ ref("items") }} where id like '%1%') as ones
     on ones.key = item_key\n""", "recommendation", "native", ""),
    ("rules", RULES_FROM, RULES_FROM + JOIN_ITEMS.strip() + " and id like '%1%'\n", "recommendation", "broadcast",
     "the kernel does not support `items.key = item_key AND id LIKE"),
    # These two would hide the infinite scores by which the fast plans block seen items.
    ("rules", "item_key, score,", "item_key, least(score, 1e-3) as score,", "recommendation", "native", ""),
    ("scores", "group by", "where source_key > 5 group by", "recommendation", "broadcast", "LEFT ANTI JOIN"),
    # These combine rows of different lists, which the fast plans compute in separate blocks.
    ("rules", "item_key, score,", "item_key, score / sum(score) over (partition by item_key) as score,",
     "recommendation", "plain", "combines the rows"),
    ("similarities", "from raw_similarities", "from raw_similarities where support > (select avg(support) from "
     "raw_similarities)", "similarity", "plain", "combines the rows"),
]  # fmt: skip


def test_digests_match_shipped_templates():
    expected = edits.REPLACED_TEMPLATE_DIGESTS | edits.SCORES_TEMPLATE_DIGESTS
    assert {name: edits.compute_digest(name) for name in expected} == expected


@pytest.mark.parametrize(("name", "old", "new", "stage", "plan", "reason"), EDITS, ids=[edit[0] for edit in EDITS])
def test_edit_takes_effect_in_large_join(duckdb_engine, zero_thresholds, editor, name, old, new, stage, plan, reason):
    options = {"top_k": 4, "top_n": 3, "allow_seen": name == "rules" and plan == "plain"}
    options["exclude"] = duckdb_engine.create_source([(f"u{user}", "i19") for user in range(40)])
    unedited = duckdb_engine.run(ROWS, plan="plain", **options).recommendations
    editor.replace_text(name, old, new)
    if reason.startswith("the joins"):
        # The edit publishes excluded items, which only the audit prevents.
        editor.replace_text("blocked_recommendations", "+ items.key", "+ items.key and false")
    expected = duckdb_engine.run(ROWS, plan="plain", **options).recommendations
    result = duckdb_engine.run(ROWS, **options)
    assert [row[:3] for row in expected] != [row[:3] for row in unedited]
    assert_rows_equal(result.recommendations, expected)
    assert result.counts[f"{stage}_plan"] == plan
    assert reason in result.counts[f"{stage}_plan_reason"]


def test_comment_does_not_count_as_edit(duckdb_engine, editor):
    editor.replace_text("item_pairs", "select\n", "-- Reviewed.\nselect\n\n")
    assert duckdb_engine.run(ROWS, plan="broadcast", top_n=0).counts["similarity_plan"] == "broadcast"


def test_lookup_with_duplicate_keys_falls_back_to_sql(duckdb_engine, editor):
    source = 'from {{ ref("item_pairs") }}\n'
    join = "join (select 3 as key union all select 3) as twice on key = item_j\n"
    editor.replace_text("cooccurrences", source, source + join)
    expected = duckdb_engine.run(ROWS, plan="plain").recommendations
    result = duckdb_engine.run(ROWS, plan="native")
    assert result.counts["similarity_plan"] == "broadcast"
    assert "several rows for one key" in result.counts["similarity_plan_reason"]
    assert_rows_equal(result.recommendations, expected)
