-- One row: the size and the coverage of the neighbor lists.
-- Inputs: neighbors, ranked_similarities, observations, history_sizes, cut
-- Parameters: has_cut_rows, min_user_interactions
select
    count(*) as neighbor_count,
    count(case when rank = 1 then 1 end) as list_count,
    count(case when support = 1 then 1 end) as single_support_count,
    (select cast(coalesce(sum(undefined_count), 0) as bigint) from {{ ref("ranked_similarities") }} where rank = 1)
        as undefined_count,
    {% if has_cut_rows %}
    (
        select count(distinct item_key)
        from {{ ref("observations") }} as observations
        join {{ ref("history_sizes") }} as history_sizes using (user_key)
        where size >= {{ min_user_interactions }}
    ) - (select count(distinct item_key) from {{ ref("cut") }}) as removed_item_count
    {% else %}
    0 as removed_item_count
    {% endif %}
from {{ ref("neighbors") }}
