-- One row: the effective --min-rating, or NULL if there is none, and the number of positive ratings below it.
-- `auto` is half of the maximum on a scale up to 10, unless most values are below that, as is typical of counts.
-- Inputs: interactions
-- Parameters: min_rating
with rating_counts as (
    select value, count(*) as row_count from {{ ref("interactions") }} where value > 0 group by value
),

scale_maximum as (
    select max(value) as max_rating from rating_counts
),

totals_by_threshold as (
    select
        max(max_rating) as max_rating,
        sum(row_count) as rating_count,
        sum(if(value < {% if min_rating is none %}max_rating / 2{% else %}{{ min_rating }}{% endif %}, row_count, 0)) as low_count
    from rating_counts
    cross join scale_maximum
)

select
    {% if min_rating is none %}
    case when max_rating <= 10 and 2 * low_count <= rating_count then max_rating / 2 end as min_rating,
    {% else %}
    {{ min_rating }} as min_rating,
    {% endif %}
    cast(coalesce(low_count, 0) as bigint) as low_rating_count
from totals_by_threshold
