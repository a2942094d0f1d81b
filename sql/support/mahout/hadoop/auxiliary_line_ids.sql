-- One row per valid line of an auxiliary input, with its ids named after their roles.
-- Inputs: preference_lines
-- Parameters: roles (one or both of "user" and "item", in the order of the fields)
select
    first_id as {{ roles[0] | sql }}_id
    {% if roles | length == 2 %}
    , second_id as {{ roles[1] | sql }}_id
    {% endif %}
from {{ ref("preference_lines") }}
where invalid_line is null
