-- One row per user and each of their --top-n best items. On large inputs plans/ computes the same rows.
-- Inputs: rules
-- Parameters: top_n
{% from "macros/scores.sql" import finite, rounded %}
with ordered_candidates as (
    select *, row_number() over (partition by user_key order by {{ rounded("score") }} desc, item_key) as row_index
    from {{ ref("rules") }}
    where {{ finite("score") }} is not null
)

select user_key, item_key, cast(row_index as int) as rank, score, because_key
from ordered_candidates
where row_index <= {{ top_n }}
