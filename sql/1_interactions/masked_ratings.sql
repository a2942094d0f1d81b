-- One row per interaction. A rating below --min-rating has a NULL value, so it only marks its item as seen.
-- Inputs: interactions, rating_threshold (unless its result is passed as min_rating)
-- Parameters: min_rating
select
    user_key,
    item_key,
    {% if min_rating is none %}
    if(value < (select max(min_rating) from {{ ref("rating_threshold") }}), null, value) as value,
    {% else %}
    if(value < {{ min_rating }}, null, value) as value,
    {% endif %}
    time
from {{ ref("interactions") }}
