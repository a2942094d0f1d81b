-- One row per retained observation: a deterministic random sample of at most --interaction-cut per user.
-- This file is skipped if it would retain every row.
-- Inputs: observations, history_sizes, users, items
-- Parameters: interaction_cut, min_user_interactions, seed, user_column, item_column
{% from "macros/ids.sql" import shuffled %}
with eligible_observations as (
    select observations.*, size
    from {{ ref("observations") }} as observations
    join {{ ref("history_sizes") }} as history_sizes using (user_key)
    where size >= {{ min_user_interactions }}
),

shuffled_observations as (
    select
        eligible_observations.*,
        row_number() over (
            partition by user_key
            order by {{ shuffled(seed, "users.id", user_column, "items.id", item_column) }}, item_key
        ) as sample_index
    from eligible_observations
    join {{ ref("users") }} as users on users.key = user_key
    join {{ ref("items") }} as items on items.key = item_key
    where size > {{ interaction_cut }}
)

select *, 0 as sample_index from eligible_observations where size <= {{ interaction_cut }}
union all
select * from shuffled_observations where sample_index <= {{ interaction_cut }}
