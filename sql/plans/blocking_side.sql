-- One row per row of one side of candidates.sql, plus one per blocked item, which implements the anti-join of rules.sql.
-- A blocked item becomes a source with a negative key. Its only candidate is that item, with an infinite weight, so the
-- score is dropped inside the block. An anti-join would shuffle every candidate.
-- Inputs: side (user_profiles or weights), blocked (blocked_pairs for the profiles, and all items for the weights)
-- Parameters: key, payload_columns
{% from "macros/scores.sql" import infinity %}
select {{ [key, "source_key"] | map("sql") | listed }}, {{ payload_columns | map("sql") | listed }}
from {{ ref("side") }}
union all
select {{ key | sql }}, -1 - item_key{% for name in payload_columns %}, {{ infinity if name == "weight" else 1.0 }}{% endfor %}

from {{ ref("blocked") }}
