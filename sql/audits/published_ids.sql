-- One row per user, or item, that a published result shows to have had a history.
-- Inputs: published (a published result, or the model's items)
-- Parameters: role, history_column (which shows whether a row's ids were in the input)
-- Ids are text, since their type may differ between runs.
select distinct cast({{ role | sql }}_id as string) as id
from {{ ref("published") }}
-- Backfilled lists and predictions for unknown ids do not imply a history.
{% if history_column == "support" %}
where rank = 1 and support > 0
{% elif history_column == "source" %}
where rank = 1 and source = 'personal'
{% elif history_column == "rank" %}
where rank = 1
{% elif history_column == "neighbors_used" %}
where neighbors_used > 0
{% endif %}
