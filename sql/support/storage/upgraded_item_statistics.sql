-- One row per item of a model stored in format 1 or 2, with the columns of item_statistics.sql.
-- Inputs: item_statistics (as stored)
-- Parameters: format_version
select
    item_id,
    popularity,
    bias,
    {% if format_version == 1 %}
    -- Format 1 did not store its keys, which followed the order of the ids.
    cast(row_number() over (order by item_id) - 1 as int) as key,
    0e0 as demand,
    1e0 as trend,
    true as is_eligible,
    {% else %}
    key,
    demand,
    trend,
    is_showable as is_eligible,
    {% endif %}
    cast(null as int) as cap_group
from {{ ref("item_statistics") }}
