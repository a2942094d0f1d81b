-- One row per known item of --items: whether it is eligible, and its groups under --fallback-by and --max-per.
-- Inputs: item_catalog (with fallback_group and cap_value, and --items-where as the condition)
select
    item_key,
    meets_condition as is_eligible,
    fallback_group as group_id,
    -- A group is identified by its minimum item key. An item without a value is its own group, so it is never capped.
    if(cap_value is null, item_key, min(item_key) over (partition by cap_value)) as cap_group
from {{ ref("item_catalog") }}
