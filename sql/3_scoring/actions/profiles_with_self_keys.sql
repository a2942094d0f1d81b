-- One row per profile entry, plus one per item with an auxiliary event, which scores that same item, as in an open cart.
-- Inputs: user_profiles, weighted_events
{% from "macros/source_keys.sql" import self_key_offset %}
select user_key, source_key, history_weight, decay from {{ ref("user_profiles") }}
union all
select auxiliary.user_key, {{ self_key_offset }} + item_key, sum(item_rate * decay), max(decay)
from {{ ref("weighted_events") }} as auxiliary
join {{ ref("user_profiles") }} as profiles on profiles.user_key = auxiliary.user_key and source_key = item_key
group by auxiliary.user_key, item_key
