-- One row per list entry, with at most --max-per entries of each group. It applies to both kinds of list.
-- Its input lists are over-fetched, and are fetched again with a larger size if the cap leaves them incomplete.
-- Inputs: lists (neighbors, ranked_candidates or backfilled_lists), item_groups
-- Parameters: list_key, candidate_key, payload_columns, max_per_group, list_length
with grouped_entries as (
    select lists.*, row_number() over (partition by lists.{{ list_key | sql }}, cap_group order by rank) as rank_in_group
    from {{ ref("lists") }} as lists
    join {{ ref("item_groups") }} as item_groups on item_groups.item_key = lists.{{ candidate_key | sql }}
),

reranked_entries as (
    -- Without the cast here, DuckDB selects each list's top rows with a heap, which is slow if most rows are retained.
    select *, cast(row_number() over (partition by {{ list_key | sql }} order by rank) as int) as new_rank
    from grouped_entries
    where rank_in_group <= {{ max_per_group }}
)

select {{ list_key | sql }}, {{ candidate_key | sql }}, new_rank as rank, {{ payload_columns | map("sql") | listed }}
from reranked_entries
where new_rank <= {{ list_length }}
