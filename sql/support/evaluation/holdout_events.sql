-- One row per test event if is_test, and otherwise one row per training event.
-- Inputs: holdout_labels
-- Parameters: is_test
select user_id, item_id, value, time, action, basket_id
from {{ ref("holdout_labels") }}
where {{ ("is_held_out and is_testable" if is_test else "not is_held_out") | sql }}
