-- One row per logarithmic bucket of popularity ranks: its items' expected user count under each cut (the paper's Figure 2).
-- Inputs: observations, history_sizes
-- Parameters: cuts
with expected_user_counts as (
    select
        {% for cut in cuts %}
        sum(least(1e0, {{ cut }} * 1e0 / size)) as cut_{{ cut }},
        {% endfor %}
        count(*) as cut_0
    from {{ ref("observations") }} as observations
    join {{ ref("history_sizes") }} as history_sizes using (user_key)
    group by item_key
),

-- Items with equal user counts share a rank, so that no single task sorts all items.
popularity_levels as (
    select
        {% for cut in [0] + cuts %}
        sum(cut_{{ cut }}) as users_{{ cut }},
        {% endfor %}
        count(*) as item_count,
        sum(count(*)) over (order by cut_0 desc) - count(*) + 1 as popularity_rank
    from expected_user_counts
    group by cut_0
)

select min(popularity_rank) as popularity_rank{% for cut in [0] + cuts %}, sum(users_{{ cut }}) / sum(item_count) as cut_{{ cut }}{% endfor %}

from popularity_levels
group by floor(40 * ln(popularity_rank))
union all
select sum(item_count){% for cut in [0] + cuts %}, max_by(users_{{ cut }} / item_count, popularity_rank){% endfor %}

from popularity_levels
order by 1
