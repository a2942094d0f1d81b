-- One row: the user counts, the user with the most rows, and the minimum user and item ids.
-- Inputs: events, parsed_rows
-- Parameters: user_column, codes
{% import "macros/fields.sql" as fields %}
with user_row_counts as (
    select user_id, count(*) as row_count from {{ ref("events") }} where user_id is not null group by user_id
),

first_item as (
    select item_id from {{ ref("parsed_rows") }} where parse_status_code <= {{ codes.valid }} order by item_id limit 1
)

select
    count(*) as user_count,
    count(case when {{ fields.has_zero_fraction("user_id" | sql, user_column.kind) }} then 1 end) as zero_fraction_user_count,
    cast(max_by(user_id, struct(row_count, user_id)) as string) as top_user_id,
    coalesce(max(row_count) / nullif(sum(row_count), 0), 0) as top_user_share,
    cast(min(user_id) as string) as min_user_id,
    (select cast(item_id as string) from first_item) as min_item_id
from user_row_counts
