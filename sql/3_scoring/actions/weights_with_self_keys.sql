-- One row per weight between two items, plus one per item for the sources that profiles_with_self_keys.sql adds.
-- Inputs: weights (or learned_weights), items
{% from "macros/source_keys.sql" import self_key_offset %}
select source_key, item_key, weight from {{ ref("weights") }}
union all
select {{ self_key_offset }} + key, key, 1e0 from {{ ref("items") }}
