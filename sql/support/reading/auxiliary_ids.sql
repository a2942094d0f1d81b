-- One row per row of an auxiliary input that has all of its ids, or is malformed.
-- Inputs: source_fields
-- Parameters: source, payload_columns, max_id_bytes
{% import "macros/fields.sql" as fields %}
with parsed_ids as (
    select
        {% for role, column in source.columns.items() %}
        {% if role == "name" %}
        cast(name_field as string) as name,
        {% elif role == "rank" %}
        {{ fields.trimmed_number("cast(rank_field as string)" | sql) }} as rank,
        {% else %}
        {{ fields.read_id((role ~ "_field") | sql, column.kind) }} as {{ role | sql }}_id,
        {% endif %}
        {% endfor %}
        {% for column in payload_columns %}
        column_{{ loop.index }},
        {% endfor %}
        is_malformed or has_unclosed_quote
            {% for role in source.columns if role in ("user", "item") %}
            or coalesce(octet_length(cast({{ role | sql }}_field as string)) > {{ max_id_bytes }}, false)
            {% endfor %}
            as is_unreadable
    from {{ ref("source_fields") }}
)

select *, is_unreadable{% if "rank" in source.columns %} or rank is null{% endif %} as is_malformed
from parsed_ids
where is_unreadable or (true
    {% for role in source.columns if role in ("user", "item") %}
    and {{ role | sql }}_id is not null
    {% endfor %}
)
