-- One row per profile entry, plus one per user, whose candidates are the items of weights_with_global_key.sql.
-- Inputs: user_profiles
{% from "macros/source_keys.sql" import global_key %}
select user_key, source_key, history_weight, decay from {{ ref("user_profiles") }}
union all
select distinct user_key, {{ global_key }}, 1e0, 1e0 from {{ ref("user_profiles") }}
