-- One row per predictive action: its overall conversion rate.
-- Inputs: action_rates
select action, max(action_weight) as weight
from {{ ref("action_rates") }}
group by action
