-- One row per row of a source, without header rows and blank rows: the field of each role, and the payload columns.
-- Inputs: none
-- Parameters: source, payload_columns, checks_quotes
{% import "macros/fields.sql" as fields %}
{% macro field(index) %}field_{{ index + 1 }}{% endmacro %}
{% macro trimmed_field(index) %}coalesce(trim({{ source.padding }} from {{ field(index) }}), ''){% endmacro %}
{% for part in source.parts %}
{% set layout = part.layout %}
{% set column_count = layout.column_names | length if layout else 0 %}
select
    {% for role, column in source.columns.items() %}
    {% set is_trimmed = column.kind == "text" and role not in ("value", "time") %}
    {{ fields.trimmed(part.fields_by_role[role], source.padding) if is_trimmed else part.fields_by_role[role] }} as {{ role | sql }}_field,
    {% endfor %}
    {% for column in payload_columns %}
    {{ part.fields_by_name.get(column.name) }} as column_{{ loop.index }},
    {% endfor %}
    false
        {% if layout %}
        {% for index in layout.empty_column_indexes + (column_count, column_count + 1, column_count + 2) %}
        or case when {{ field(index) }} is null then false else {{ trimmed_field(index) }} <> '' end
        {% endfor %}
        {% if layout.text_format.delimiter == " " %}
        -- Between spaces, a missing field shifts the later fields.
        or {{ field(column_count - 1) }} is null
        {% endif %}
        {% if source.reads_original_files and layout.has_header %}
        -- Not every remote file is sampled. This detects the header of a file whose columns are in another order.
        or coalesce({% for index in range(column_count) %}{{ field(index) }} in ({{ layout.column_names | listed }}) and {% endfor %}true, false)
        {% endif %}
        {% endif %}
        as is_malformed,
    -- If an unclosed quote is followed by another quote, the rows between them become part of one field.
    false
        {% if layout and layout.text_format.quote and checks_quotes and part.may_span_lines %}
        {% for role, column in source.columns.items() if role in ("user", "item") %}
        or coalesce(contains({{ fields.trimmed(part.fields_by_role[role], source.padding) }}, '\n'), false)
        {% endfor %}
        {% for index in range(column_count) %}
        or case when contains({{ field(index) }}, '\n')
            then {{ field(index) }} rlike {{ layout.build_unclosed_quote_pattern(index, source.reads_original_files) }} else false end
        {% endfor %}
        {% endif %}
        as has_unclosed_quote
from {{ part.relation }}
where
    {% if layout %}
    {% if part.condition %}
    -- The condition is not evaluated on a header row, whose text would be an invalid number or time.
    case when
    {% endif %}
    case
        -- Fast path for rows that are neither blank nor a header.
        when field_1 between '!' and '~'
            {% for row in layout.header_rows %}
            and (not startswith(field_1, {{ row[0] }}) or field_1 between {{ row[0] ~ "!" }} and {{ row[0] ~ "~" }})
            {% endfor %}
            then true
        {% for row in layout.header_rows %}
        when true{% for index in layout.key_column_indexes %} and {{ trimmed_field(index) }} = {{ row[index] if index < row | length else "" }}{% endfor %}

            {% if row | length <= column_count %}
            and {{ trimmed_field(column_count) }} = ''
            {% endif %}
            then false
        {% endfor %}
        else false{% for index in layout.key_column_indexes %} or {{ trimmed_field(index) }} <> ''{% endfor %}

    end
    {% if part.condition %}
    then {{ part.condition }} else false end
    {% endif %}
    {% else %}
    {{ part.condition or true }}
    {% endif %}
{% if not loop.last %}
union all
{% endif %}
{% endfor %}
