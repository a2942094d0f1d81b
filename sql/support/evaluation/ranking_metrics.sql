-- One row: the mean of each metric over all test users, and the numbers of items and users that the lists cover.
-- Inputs: ranking_outcomes, lists (user_key, item_key and rank)
-- Parameters: metrics, item_count
select
    {% for metric in metrics %}
    avg(`{{ metric | sql }}`) as `{{ metric | sql }}`,
    {% endfor %}
    (select count(distinct item_key) from {{ ref("lists") }}) * 1e0 / {{ item_count }} as coverage,
    (select count(distinct user_key) from {{ ref("lists") }}) as users_covered
from {{ ref("ranking_outcomes") }}
