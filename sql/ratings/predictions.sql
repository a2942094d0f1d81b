-- One row per requested pair: the paper's baseline-adjusted rating, or the baseline if under two neighbors are rated.
-- Inputs: pairs (--pairs), users, items, residuals, neighbors, user_baselines, item_biases
-- Parameters: user_based, top_k, neighbors_used, prediction_damping, mean, min_value, max_value
{% set compared_key, grouping_key = (("user_key", "item_key") if user_based else ("item_key", "user_key")) | map("sql") %}
with requested_pairs as (
    select pairs.user_id, pairs.item_id, users.key as user_key, items.key as item_key
    from (select distinct user_id, item_id from {{ ref("pairs") }}) as pairs
    left join {{ ref("users") }} as users on users.id = pairs.user_id
    left join {{ ref("items") }} as items on items.id = pairs.item_id
),

rated_pairs as (select user_key, item_key, residual from {{ ref("residuals") }}),

sized_requests as (
    select requested_pairs.user_key, requested_pairs.item_key, history_size
    from requested_pairs
    join (select {{ grouping_key }}, count(*) as history_size from rated_pairs group by {{ grouping_key }}) as sizes
        using ({{ grouping_key }})
),

-- Both branches are the same join. Each starts from its smaller side: the history, or the neighbor list.
rated_neighbors as (
    select requests.user_key, requests.item_key, similarity, residual, rank
    from sized_requests as requests
    join rated_pairs on rated_pairs.{{ grouping_key }} = requests.{{ grouping_key }}
    join {{ ref("neighbors") }} as neighbors
        on neighbors.item_key = requests.{{ compared_key }} and neighbor_key = rated_pairs.{{ compared_key }}
    where history_size <= {{ top_k }}
    union all
    select requests.user_key, requests.item_key, similarity, residual, rank
    from sized_requests as requests
    join {{ ref("neighbors") }} as neighbors on neighbors.item_key = requests.{{ compared_key }}
    join rated_pairs
        on rated_pairs.{{ grouping_key }} = requests.{{ grouping_key }} and neighbor_key = rated_pairs.{{ compared_key }}
    where history_size > {{ top_k }}
),

ordered_neighbors as (
    select *, row_number() over (partition by user_key, item_key order by rank) as row_index
    from rated_neighbors
),

adjustments as (
    select
        user_key,
        item_key,
        try_divide(sum(similarity * residual), sum(abs(similarity)) + {{ prediction_damping }}) as adjustment,
        count(*) as neighbors_used
    from ordered_neighbors
    where row_index <= {{ neighbors_used }}
    group by user_key, item_key
    having count(*) >= 2
),

estimates as (
    select
        user_id,
        item_id,
        coalesce(baseline, {{ mean }}) + coalesce(bias, 0) as baseline,
        coalesce(adjustment, 0) as adjustment,
        coalesce(neighbors_used, 0) as neighbors_used
    from requested_pairs as requests
    left join {{ ref("user_baselines") }} as user_baselines on user_baselines.user_key = requests.user_key
    left join {{ ref("item_biases") }} as item_biases on item_biases.item_key = requests.item_key
    left join adjustments on adjustments.user_key = requests.user_key and adjustments.item_key = requests.item_key
)

select
    user_id,
    item_id,
    least(greatest(baseline + adjustment, {{ min_value }}), {{ max_value }}) as prediction,
    least(greatest(baseline, {{ min_value }}), {{ max_value }}) as baseline,
    neighbors_used
from estimates
