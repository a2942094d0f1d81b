-- One row per item pair whose `upper_bound` reaches the threshold. The other pairs need not be aggregated.
-- Inputs: unpruned_pairs (item_pairs), totals (through the measure)
-- Parameters: measure, threshold
select *
from {{ ref("unpruned_pairs") }}
-- The margin prevents a rounding error from pruning a pair that is exactly at the threshold.
where isnan(norm_i) or isnan(norm_j) or coalesce({{ measure.upper_bound }} >= {{ threshold * (1 - 1e-9) }}, true)
