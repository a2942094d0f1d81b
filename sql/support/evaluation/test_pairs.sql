-- One row per test pair. For ranking, a return or a rating below an explicit --min-rating is not a relevant item.
-- Inputs: interactions, target_users (optional)
-- Parameters: task, min_rating
select user_key, item_key, value
from {{ ref("interactions") }}
where {{ ("value > 0" if task == "ranking" else "value is not null") | sql }}
    {% if min_rating is not none %}
    and value >= {{ min_rating }}
    {% endif %}
    {% if target_users %}
    and user_key in (select user_key from {{ ref("target_users") }})
    {% endif %}
