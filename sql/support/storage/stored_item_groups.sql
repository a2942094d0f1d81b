-- One row per item of a stored model that was in its run's --items: its eligibility and its group under --max-per.
-- Inputs: item_statistics
-- Parameters: ignores_condition (whether --items-where is disabled)
select key as item_key, is_eligible or {{ ignores_condition }} as is_eligible, cap_group
from {{ ref("item_statistics") }}
where cap_group is not null
