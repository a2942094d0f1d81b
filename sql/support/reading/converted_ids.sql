-- One row per row of an auxiliary input, with its ids converted to the types of the known ids.
-- For `lookup_roles`, a text id without an exact match maps to the known id that differs only by a zero fraction (7.0, 7).
-- Inputs: id_rows (the auxiliary input), known_users (users), known_items (items), normalized_users (normalized_ids), normalized_items (normalized_ids)
-- Parameters: source_columns, target_columns, payload_columns, lookup_roles
{% import "macros/ids.sql" as ids %}
select
    {% for name in payload_columns %}
    id_rows.{{ name | sql }},
    {% endfor %}
    {% for role, target in target_columns.items() %}
    {% if role in lookup_roles %}
    coalesce(
        exact_{{ role | sql }}.id,
        normalized_{{ role | sql }}.known_id,
        -- A new id loses its zero fraction only where every known id is a whole number.
        if(
            (select bool_and(id rlike '^-?[0-9]+$') from {{ ref("known_" ~ role ~ "s") }}),
            {{ ids.normalized(role ~ "_id", source_columns[role]) }},
            {{ ids.converted(role ~ "_id", source_columns[role], target) }}
        )
    )
    {% else %}
    {{ ids.converted(role ~ "_id", source_columns[role], target) }}
    {% endif %}
        as {{ role | sql }}_id{{ ("," if not loop.last else "") | sql }}
    {% endfor %}
from {{ ref("id_rows") }} as id_rows
{% for role, target in target_columns.items() if role in lookup_roles %}
left join {{ ref("known_" ~ role ~ "s") }} as exact_{{ role | sql }}
    on exact_{{ role | sql }}.id = {{ ids.converted(role ~ "_id", source_columns[role], target) }}
left join {{ ref("normalized_" ~ role ~ "s") }} as normalized_{{ role | sql }}
    on normalized_{{ role | sql }}.normalized_id = {{ ids.normalized(role ~ "_id", source_columns[role]) }}
{% endfor %}
