-- One row per role: whether every id is a whole number. Above 2^53, a double may be a rounded id.
-- Inputs: events
-- Parameters: columns
{% for role, column in columns.items() %}
{% set id = (role ~ "_id") | sql %}
select
    {{ role }} as role,
    {% if column.kind == "fraction" %}
    bool_and(case when abs(id) < 9e15 then id = floor(id) else false end) as is_whole
    {% else %}
    bool_and(id rlike '^-?[0-9]+([.]0+)?$') as is_whole
    {% endif %}
from (select distinct {{ id }} as id from {{ ref("events") }} where {{ id }} is not null)
{% if not loop.last %}
union all
{% endif %}
{% endfor %}
