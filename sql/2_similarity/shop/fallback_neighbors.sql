-- One row per item and neighbor. An incomplete list is extended with the most popular items of its --fallback-by group.
-- Without --max-per, each item is its own `cap_group`.
-- Inputs: neighbors (or capped_lists), item_groups, popularity
-- Parameters: top_k, max_per_group, max_candidates
with group_items as (
    select
        item_key as neighbor_key,
        group_id,
        cap_group,
        popularity,
        row_number() over (partition by group_id, cap_group order by popularity desc nulls last, item_key) as cap_rank
    from {{ ref("item_groups") }} as item_groups
    left join {{ ref("popularity") }} as item_popularity using (item_key)
    where is_eligible
),

-- One extra item per cap group is retained, because a list skips its own item.
ranked_group_items as (
    select *, row_number() over (partition by group_id order by popularity desc nulls last, neighbor_key) as popularity_rank
    from group_items
    where cap_rank <= {{ max_per_group + 1 }}
),

incomplete_neighbor_lists as (
    select item_key, group_id, coalesce(list_length, 0) as list_length
    from {{ ref("item_groups") }} as item_groups
    left join (select item_key, count(*) as list_length from {{ ref("neighbors") }} group by item_key) as lengths using (item_key)
    where coalesce(list_length, 0) < {{ top_k }}
),

fallback_candidates as (
    select item_key, list_length, neighbor_key, cap_group, popularity_rank
    from incomplete_neighbor_lists
    join (select * from ranked_group_items where popularity_rank <= {{ max_candidates }}) as top_items using (group_id)
    where item_key <> neighbor_key
),

-- The existing entries of each list, in the cap groups of its candidates.
existing_entries as (
    select neighbors.item_key, neighbor_key, item_groups.cap_group
    from {{ ref("neighbors") }} as neighbors
    join {{ ref("item_groups") }} as item_groups on item_groups.item_key = neighbor_key
    left semi join fallback_candidates
        on fallback_candidates.item_key = neighbors.item_key and fallback_candidates.cap_group = item_groups.cap_group
),

new_candidates as (
    select
        *,
        coalesce(entry_count, 0) + row_number() over (partition by item_key, cap_group order by popularity_rank) as rank_in_group
    from fallback_candidates
    left join (select item_key, cap_group, count(*) as entry_count from existing_entries group by 1, 2) as entry_counts
        using (item_key, cap_group)
    left anti join existing_entries using (item_key, neighbor_key)
),

added_entries as (
    select item_key, neighbor_key, list_length + row_number() over (partition by item_key order by popularity_rank) as rank
    from new_candidates
    where rank_in_group <= {{ max_per_group }}
)

select item_key, neighbor_key, rank, similarity, support from {{ ref("neighbors") }}
union all
select item_key, neighbor_key, cast(rank as int), 0e0, 0 from added_entries where rank <= {{ top_k }}
