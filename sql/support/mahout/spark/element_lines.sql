-- One row per line that has the requested action, or too few fields to have an action: its user and its item.
-- Inputs: text (mahout_text_lines)
-- Parameters: field_delimiter, user_index, item_index, action_index, action (none selects every line)
{% from "macros/mahout.sql" import get_field, has_invalid_encoding %}
with lines_with_ids as (
    select
        line,
        {{ get_field("fields", user_index) }} as user_id,
        {{ get_field("fields", item_index) }} as item_id,
        {% if action is none %}
        true as has_action
        {% else %}
        try_element_at(fields, {{ action_index + 1 }}) = {{ action }} as has_action
        {% endif %}
    from (select line, split(line, {{ field_delimiter }}) as fields from {{ ref("text") }})
)

select
    user_id,
    item_id,
    1e0 as value,
    cast(null as double) as time,
    case
        when user_id is null or item_id is null or has_action is null or {{ has_invalid_encoding("line") }} then line
    end as invalid_line
from lines_with_ids
where coalesce(has_action, true)
