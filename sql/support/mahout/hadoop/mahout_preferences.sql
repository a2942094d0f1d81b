-- One row per user and item, without zero values and without users who have fewer than --minPrefsPerUser rows.
-- Inputs: preference_lines
-- Parameters: is_transposed (the first id is the item, as in rowsimilarity), min_preference_count
with merged_preferences as (
    select
        {{ ("second_id" if is_transposed else "first_id") | sql }} as user_id,
        {{ ("first_id" if is_transposed else "second_id") | sql }} as item_id,
        max(value) as value
    from {{ ref("preference_lines") }}
    where value <> 0
    group by first_id, second_id
)

select user_id, item_id, value, cast(null as double) as time
from (select *, count(*) over (partition by user_id) as preference_count from merged_preferences)
where preference_count >= {{ min_preference_count }}
