-- One row: the size and the coverage of the recommendations.
-- Inputs: recommendations, interactions, target_users (--users)
-- Parameters: is_backfilled
select
    count(*) as recommendations,
    {% if is_backfilled %}
    count(case when source = 'backfill' then 1 end) as backfilled,
    count(case when rank = 1 and source = 'personal' then 1 end) as users_with_personal,
    {% endif %}
    {% if target_users %}
    (select count(*) from {{ ref("target_users") }}) as target_users,
    (
        select count(*) from {{ ref("target_users") }}
        where user_key in (select user_key from {{ ref("interactions") }})
    ) as known_target_users,
    {% endif %}
    count(case when rank = 1 then 1 end) as users_covered
from {{ ref("recommendations") }}
