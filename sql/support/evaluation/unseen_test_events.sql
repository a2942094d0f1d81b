-- One row per test event whose user has no training event of the target action on that item.
-- Inputs: test_events (the held-out events), training_events (events)
-- Parameters: target_action
select test_events.*
from {{ ref("test_events") }} as test_events
left anti join {{ ref("training_events") }} as training_events
    on training_events.user_id = test_events.user_id and training_events.item_id = test_events.item_id
    {% if target_action %}
    and lower(training_events.action) = lower({{ target_action }})
    {% endif %}
