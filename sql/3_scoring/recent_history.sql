-- One row per user and each of their --max-history newest items. This file is skipped if no user has more.
-- Inputs: history
-- Parameters: max_history
with ordered_history as (
    select *, row_number() over (partition by user_key order by time desc nulls last, value desc, item_key) as row_index
    from {{ ref("history") }}
)

select * from ordered_history where row_index <= {{ max_history }}
