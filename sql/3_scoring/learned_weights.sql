-- One row per source item and neighbor. It replaces weights.sql under --scoring learned.
-- Each item is regressed on the sources that have it as a neighbor. The solution is approximated in closed form, by
-- modeling two causes of correlation between sources: popularity, and the item itself. All counts are weighted.
-- Inputs: neighbors, source_counts (weighted_counts), item_counts (weighted_counts)
-- Parameters: ridge, overlap
with neighbor_pairs as (
    select
        neighbors.item_key as source_key,
        neighbor_key as item_key,
        weighted_support,
        sources.weighted_count as source_count,
        targets.weighted_count as item_count,
        sources.total_user_weight,
        -- L2 regularization shrinks the weights of sources with few users.
        sources.weighted_count + {{ ridge }} * sqrt(sources.weighted_count * sources.mean_weighted_count) as regularized_count
    from {{ ref("neighbors") }} as neighbors
    join {{ ref("source_counts") }} as sources on sources.item_key = neighbors.item_key
    join {{ ref("item_counts") }} as targets on targets.item_key = neighbor_key
    where similarity > 0
),

-- The share of any source's users that is expected to have the item, from its popularity alone.
base_rates as (
    select
        *,
        sum(weighted_support * source_count / regularized_count) over (partition by item_key)
            / (total_user_weight + sum(source_count * source_count / regularized_count) over (partition by item_key)) as base_rate
    from neighbor_pairs
),

-- The coefficient that a source would have as the only predictor besides the base rate.
marginal_weights as (
    select *, (weighted_support - base_rate * source_count) / regularized_count as marginal_weight
    from base_rates
    where weighted_support > base_rate * source_count
)

select
    source_key,
    item_key,
    -- Similar pairs get more weight, and redundant sources share theirs.
    marginal_weight * sqrt(weighted_support / sqrt(source_count * item_count))
        / (1 + {{ overlap }} * sum(marginal_weight * weighted_support) over (partition by item_key) / item_count) as weight
from marginal_weights
