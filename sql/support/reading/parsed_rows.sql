-- One row per row of the input: its ids, its value, its time in seconds and its status code.
-- A plain cast parses most numbers. Only the other fields are trimmed and matched against patterns.
-- Inputs: source_fields
-- Parameters: source, options, codes, max_id_bytes, include_fields
{% import "macros/fields.sql" as fields %}
{% set columns = source.columns %}
{% set value, time = columns.get("value"), columns.get("time") %}
{% set text_kinds = ("text", "string") %}
{% macro cast_to_number(field, column, allows_text) -%}
{% if not column or column.kind == "time" or (column.kind in text_kinds and not allows_text) -%}
cast(null as double)
{%- else -%}
{{ fields.plain_number(field | sql, on_spark) if column.kind in text_kinds else ("cast(" ~ field ~ " as double)") | sql }}
{%- endif %}
{%- endmacro %}
{% set may_be_iso = time and time.kind in text_kinds and not options.time_format %}
with rows_with_iso_time as (
    select *, {{ fields.iso_seconds("time_field" | sql, on_spark) if may_be_iso else "cast(null as double)" | sql }} as iso_time
    from {{ ref("source_fields") }}
),

rows_with_casts as (
    select
        *,
        {{ fields.read_user_id("user_field" | sql, columns.user.kind) if "user" in columns else "cast(null as string)" | sql }} as user_id,
        {% for role, name in (("item", "item_id"), ("action", "action"), ("basket", "basket_id")) if role in columns %}
        {{ fields.read_id((role ~ "_field") | sql, columns[role].kind) }} as {{ name | sql }},
        {% endfor %}
        {{ cast_to_number("value_field", value, options.decimal != ",") if value else 1.0 }} as plain_value,
        case when iso_time is null then {{ cast_to_number("time_field", time, not options.time_format) }} end as plain_time
    from rows_with_iso_time
),

rows_with_trimmed_text as (
    select
        *,
        {% for role, column in (("value", value), ("time", time)) %}
        {% if column and column.kind in text_kinds %}
        case when {% if role == "time" %}iso_time is null and {% endif %}(plain_{{ role | sql }} is null or isnan(plain_{{ role | sql }}))
            then trim({{ source.padding }} from {{ role | sql }}_field) end
        {% else %}
        cast(null as string)
        {% endif %}
            as {{ role | sql }}_text{{ ("," if loop.first else "") | sql }}
        {% endfor %}
    from rows_with_casts
),

rows_with_numbers as (
    select
        *,
        case
            {% if value and "action" in columns and options.target_action %}
            -- An auxiliary action, such as a view, needs no rating or quantity.
            when lower(cast(action as string)) <> lower({{ options.target_action }}) and {{ fields.is_blank("value", value.kind) }} then 1e0
            {% endif %}
            when value_text is null then plain_value
            else {{ fields.formatted_number("value_text" | sql, options.decimal) }}
        end as value,
        {% if options.time_format %}
        plain_time as epoch
        {% else %}
        case when time_text is null then plain_time else {{ fields.trimmed_number("time_text" | sql) }} end as epoch
        {% endif %}
    from rows_with_trimmed_text
)

select
    user_id,
    item_id,
    {% for role, name in (("action", "action"), ("basket", "basket_id")) if role in columns %}
    cast({{ name | sql }} as string) as {{ name | sql }},
    {% endfor %}
    value,
    {% if time and time.kind == "time" %}
    {# DuckDB needs no cast, and its cast is slow if the value has no time zone. #}
    unix_micros({{ ("cast(time_field as timestamp)" if on_spark else "time_field") | sql }}) / 1e6 as seconds,
    {% else %}
    case
        when iso_time is not null then iso_time
        when epoch between 1e8 and 9e10 then epoch
        when epoch is not null then {{ fields.epoch_seconds("epoch" | sql) }}
        else {{ fields.formatted_seconds("time_text" | sql, options.time_format, on_spark) }}
    end as seconds,
    {% endif %}
    -- Only the whole column shows whether 20240131 is a date or a sequence number.
    case when abs(epoch) < 1e8 then epoch end as small_number,
    {% if time %}
    case when iso_time is not null then true when epoch = 0 then false when epoch < 1e300 then true
        else {{ fields.is_blank("time", time.kind) }} is not true end
    {% else %}
    false
    {% endif %}
        as has_time_field,
    {% if include_fields %}
    array({% for role in columns %}left(cast({{ role | sql }}_field as string), 60){{ ("" if loop.last else ", ") | sql }}{% endfor %}) as field_texts,
    {% endif %}
    cast(case
        when has_unclosed_quote then {{ codes.unclosed_quote }}
        when is_malformed then {{ codes.malformed }}
        when user_id is null{% if "basket" in columns %} and basket_id is null{% endif %} then {{ codes.no_user }}
        when item_id is null then {{ codes.no_item }}
        {% if "action" in columns %}
        when action is null then {{ codes.no_action }}
        {% endif %}
        {% for role, column in columns.items() if role not in ("value", "time") and column.kind in text_kinds %}
        when octet_length({{ role | sql }}_field) > {{ max_id_bytes }} then {{ codes.long_id }}
        when {{ role | sql }}_field < ':' and contains({{ role | sql }}_field, 'E+')
            and {{ role | sql }}_field rlike '^[0-9]([.,][0-9]+)?E[+][0-9]+$' then {{ codes.rounded_id }}
        {% if source.reads_original_files and on_spark %}
        -- Spark substitutes this character for bytes that it cannot decode.
        when contains({{ role | sql }}_field, {{ "\ufffd" | literal }}) then {{ codes.bad_encoding }}
        {% endif %}
        {% endfor %}
        {% if value %}
        when not coalesce(abs(value) < 1e100, false)
            then if({{ fields.is_blank("value", value.kind) }}, {{ codes.no_value }}, {{ codes.bad_value }})
        {% endif %}
        {% if value and value.kind in text_kinds and not options.decimal %}
        -- The row is kept. 1,234 and 1.234 are ambiguous, so the other values must determine the decimal separator.
        when value_text is not null and contains(value_text, ',') then case
            when value_text rlike {{ fields.ambiguous_number_pattern }} then {{ codes.ambiguous_comma }}
            when value_text rlike ',.*[.,]' then {{ codes.decimal_point }}
            else {{ codes.decimal_comma }}
        end
        when {{ ("substring(value_field, -4, 1) = '.'" if on_spark else "octet_length(value_field) > 3 and value_field like '%.___'") | sql }}
            then if(abs(value) between 1 and 1000, {{ codes.ambiguous_point }}, {{ codes.decimal_point }})
        {% if source.has_semicolons %}
        when contains(value_field, '.') then {{ codes.decimal_point }}
        {% endif %}
        {% endif %}
        else {{ codes.valid }}
    end as tinyint) as parse_status_code
from rows_with_numbers
