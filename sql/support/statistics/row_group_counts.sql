-- One row per status code and day of the input. A minimum or maximum over no values is 0.
-- Inputs: windowed_rows
-- Parameters: item_column
{% import "macros/fields.sql" as fields %}
select
    status_code,
    count(*) as row_count,
    count(*) - count(user_id) as guest_count,
    count(case when value = 0 then 1 end) as zero_value_count,
    count(case when value < 0 then 1 end) as negative_value_count,
    count(case when {{ fields.has_zero_fraction("item_id" | sql, item_column.kind) }} then 1 end) as zero_fraction_item_count,
    count(time) as timed_count,
    coalesce(min(time), 0) as min_time,
    coalesce(max(time), 0) as max_time,
    count(nullif(small_number, 0)) as small_number_count,
    coalesce(min(nullif(small_number, 0)), 0) as min_small_number,
    coalesce(max(small_number), 0) as max_small_number
from {{ ref("windowed_rows") }}
-- Outside 1970 to 2100, periods of 30 days bound the number of groups.
group by status_code, if(time between 0 and 4.1e9, floor(time / 86400), 30 * floor(time / 2592000))
