-- At most one row: the pair whose similarity exceeds the measure's upper_bound by the largest amount.
-- Inputs: ranked_similarities, norms
-- Parameters: measure
with pairs_with_norms as (
    select similarity, norms_i.norm as norm_i, norms_j.norm as norm_j
    from {{ ref("ranked_similarities") }} as ranked_similarities
    join {{ ref("norms") }} as norms_i on norms_i.item_key = item_i
    join {{ ref("norms") }} as norms_j on norms_j.item_key = item_j
),

pairs_with_bounds as (
    select pairs_with_norms.*, cast({{ measure.upper_bound }} as double) as upper_bound from pairs_with_norms
)

select *
from pairs_with_bounds
-- The bound is applied only under a positive --threshold.
where similarity > 0 and upper_bound < similarity * (1 - 1e-9)
order by similarity - upper_bound desc
limit 1
