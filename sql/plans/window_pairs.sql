-- One row: the size of the join under --window.
-- Inputs: left_side (window_side), right_side (window_side)
select cast(sum(left_count * right_count) as bigint) as pair_count, count(*) as bucket_count
from (select window_bucket, count(*) as left_count from {{ ref("left_side") }} group by window_bucket) as left_counts
join (select window_bucket, count(*) as right_count from {{ ref("right_side") }} group by window_bucket) as right_counts
    using (window_bucket)
