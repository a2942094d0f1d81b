{# Expressions that parse one field. `kind` is the Column.kind: "text" for a text file, or else the family of its type. #}

{% set missing_value_markers %}('\\N', 'NULL', 'null', 'None', 'NaN', 'nan', 'NA', 'N/A', 'n/a', '#N/A', '<NA>'){% endset %}
{# User ids, in lower case, that exports write for every unidentified user. #}
{% set placeholder_user_ids %}(
    'guest', 'anonymous', 'unknown', 'undefined', 'null', 'none', 'n/a', '<na>', '(not set)', '-', '-1', '-1.0',
    '00000000-0000-0000-0000-000000000000'
){% endset %}
{# Hours from UTC. BST, CST and IST each name several zones, and are omitted. #}
{% set zone_offsets = {
    "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8,
    "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "Z": 0,
} %}
{% set ambiguous_number_pattern = "^[-+]?[1-9][0-9]{0,2},[0-9]{3}$" %}

{# The field without `padding`. Most fields have none, and testing for it is far cheaper than trimming. #}
{% macro trimmed(field, padding) -%}
case when {{ field }} between '!' and '~' and substring({{ field }}, -1) between '!' and '~'
    then {{ field }} else nullif(trim({{ padding }} from {{ field }}), '') end
{%- endmacro %}

{# NULL for a missing id. #}
{% macro read_id(field, kind) -%}
{% if kind == "text" -%}
case when octet_length({{ field }}) > 4 then {{ field }} when {{ field }} not in {{ missing_value_markers }} then {{ field }} end
{%- elif kind == "string" -%}
case when trim(cast({{ field }} as string)) <> '' then {{ field }} end
{%- elif kind == "fraction" -%}
case when not isnan(cast({{ field }} as double)) then {{ field }} end
{%- else -%}
{{ field }}
{%- endif %}
{%- endmacro %}

{# NULL for a missing or placeholder user id. The first branch avoids lower() for most numeric ids. #}
{% macro read_user_id(field, kind) -%}
{% if kind in ("text", "string") -%}
case
    when cast({{ field }} as string) between '1' and '9:' then {{ field }}
    when lower(cast({{ field }} as string)) not in {{ placeholder_user_ids }} and cast({{ field }} as string) not in ('nan', 'NaN')
        then {{ read_id(field, kind) }}
end
{%- elif kind in ("integer", "fraction") -%}
case when {{ field }} <> -1 then {{ read_id(field, kind) }} end
{%- else -%}
{{ read_id(field, kind) }}
{%- endif %}
{%- endmacro %}

{# Whether a text id may be a whole number with a zero fraction, such as 7.0. #}
{% macro has_zero_fraction(id, kind) -%}
{% if kind in ("text", "string") %}{{ id }} < ':' and endswith({{ id }}, '.0'){% else %}false{% endif %}
{%- endmacro %}

{# A text id such as 7.0 as 7. Any other id is unchanged. #}
{% macro without_zero_fraction(id) -%}
if({{ id }} rlike '^-?[0-9]+[.]0+$', regexp_replace({{ id }}, '[.]0+$', ''), {{ id }})
{%- endmacro %}

{# Whether the value or time is missing. Reads <role>_field and, for text, the trimmed <role>_text. #}
{% macro is_blank(role, kind) -%}
{% set field = (role ~ "_field") | sql %}
{% if kind in ("text", "string") -%}
({{ field }} is null or {{ role | sql }}_text = '' or {{ role | sql }}_text in {{ missing_value_markers }}
    {%- if role == "time" %} or time_text in ('NaT', '0000-00-00', '0000-00-00 00:00:00'){% endif %})
{%- elif kind == "fraction" -%}
({{ field }} is null or isnan(cast({{ field }} as double)))
{%- else -%}
({{ field }} is null)
{%- endif %}
{%- endmacro %}

{# A number that a cast can parse, or NULL. Excludes engine-specific syntax: Spark's 1d and 1f, and DuckDB's 1_000.
   A failing cast is slow on Spark, so formatted times and decimal commas are excluded before it. #}
{% macro plain_number(field, on_spark) -%}
{% if on_spark -%}
case when not (
    endswith({{ field }}, 'd') or endswith({{ field }}, 'D') or endswith({{ field }}, 'f') or endswith({{ field }}, 'F')
    or contains({{ field }}, ',') or contains({{ field }}, ':') or contains({{ field }}, '/')
) then try_cast({{ field }} as double) end
{%- else -%}
case when not contains({{ field }}, '_') then try_cast({{ field }} as double) end
{%- endif %}
{%- endmacro %}

{# A trimmed field as a number with a decimal point, or NULL. #}
{% macro trimmed_number(field) -%}
case when {{ field }} rlike '^[-+]?[0-9.]+([eE][-+]?[0-9]+)?$' then try_cast({{ field }} as double) end
{%- endmacro %}

{# A number with a decimal comma, such as 1.200,5, or NULL. #}
{% macro comma_number(field) -%}
case when {{ field }} rlike '^[-+]?([0-9]*|[1-9][0-9]{0,2}([. \\x{a0}\\x{202f}][0-9]{3})+)(,[0-9]+([eE][-+]?[0-9]+)?)?$'
    then try_cast(replace(regexp_replace({{ field }}, '[. \\x{a0}\\x{202f}]', ''), ',', '.') as double) end
{%- endmacro %}

{# A number with thousands separators and a decimal point, such as 1,200.5, or NULL. #}
{% macro grouped_number(field) -%}
case when {{ field }} rlike '^[-+]?[1-9][0-9]{0,2}([, \\x{a0}\\x{202f}][0-9]{3})+([.][0-9]+)?$'
    then try_cast(regexp_replace({{ field }}, '[, \\x{a0}\\x{202f}]', '') as double) end
{%- endmacro %}

{# A number that a plain cast rejects. `decimal` is the value of --decimal. #}
{% macro formatted_number(field, decimal) -%}
{% if decimal == "," -%}
{{ comma_number(field) }}
{%- else -%}
coalesce(
    {{ trimmed_number(field) }},
    {% if not decimal %}
    {{ comma_number(field) }},
    {% endif %}
    {{ grouped_number(field) }}
)
{%- endif %}
{%- endmacro %}

{# A field that a condition compares with a number. An ambiguous number fails the statement with `error_message`. #}
{% macro compared_number(field, decimal, on_spark, error_message) -%}
{% if decimal == "," %}
{{ comma_number(field) }}
{% else %}
case
    when abs({{ plain_number(field, on_spark) }}) < 1e100 then try_cast({{ field }} as double)
    {% if not decimal %}
    when {{ field }} rlike {{ ambiguous_number_pattern }}
        then cast({{ ("raise_error" if on_spark else "error") | sql }}(concat({{ error_message }}, {{ field }})) as double)
    {% endif %}
    else {{ formatted_number(field, decimal) }}
end
{% endif %}
{%- endmacro %}

{# A number as epoch seconds. The magnitude determines the unit: 1e11 seconds is the year 5138, and
   1e11 milliseconds is 1973. 20240131 and 202401311200 are formatted dates. Other small numbers give NULL. #}
{% macro epoch_seconds(number) -%}
case
    when {{ number }} between 19000101 and 21001231
        or {{ number }} between 190001010000 and 210012312359
        or {{ number }} between 19000101000000 and 21001231235959
        then unix_micros(try_to_timestamp(rpad(cast(cast({{ number }} as bigint) as string), 14, '0'), 'yyyyMMddHHmmss')) / 1e6
    when abs({{ number }}) < 1e8 then null
    when abs({{ number }}) < 1e11 then {{ number }}
    when abs({{ number }}) < 1e14 then {{ number }} / 1e3
    when abs({{ number }}) < 1e17 then {{ number }} / 1e6
    when abs({{ number }}) < 1e20 then {{ number }} / 1e9
end
{%- endmacro %}

{# A time whose trailing zone abbreviation is replaced by an offset, or NULL if that is not in zone_offsets.
   By default, both engines read BST as Bangladesh's zone. An abbreviation after an offset is redundant. #}
{% macro with_zone_offset(field, separator="") -%}
case
    when {{ field }} not rlike '[0-9] ?[A-Za-z]{1,5}$' then {{ field }}
    when {{ field }} rlike ':[0-9.]+ ?[-+][0-9:]+ [A-Za-z]+$' then regexp_extract({{ field }}, '^(.*[0-9])', 1)
    else regexp_extract({{ field }}, '^(.*[0-9])', 1) || {{ separator }} || case upper(regexp_extract({{ field }}, '([A-Za-z]+)$', 1))
        {% for abbreviation, hours in zone_offsets.items() %}
        when {{ abbreviation }} then {{ "%+03d:00" % hours }}
        {% endfor %}
    end
end
{%- endmacro %}

{# Fast path: the epoch seconds of the common ISO formats from 1900 to 2099. NULL for any other text. #}
{% macro iso_seconds(field, on_spark) -%}
case when {{ field }} between '200' and '209:' or {{ field }} between '190' and '199:' then case
    {% if not on_spark %}
    {# DuckDB's cast is slow if the value has no time zone. #}
    when octet_length({{ field }}) = 19 then unix_micros(if(
        contains({{ field }}, ' '),
        try_to_timestamp({{ field }}, 'yyyy-MM-dd HH:mm:ss'),
        try_to_timestamp({{ field }}, 'yyyy-MM-dd\'T\'HH:mm:ss')
    ))
    {% endif %}
    when octet_length({{ field }}) >= 19 and contains({{ field }}, '-') and (
        {# No zone abbreviation but UTC. A slash is part of a zone name such as Europe/Paris. #}
        substring({{ field }}, -1) between '0' and '9' or endswith({{ field }}, 'Z') or endswith({{ field }}, ' UTC')
        or contains({{ field }}, '/')
    ) then unix_micros(try_cast({{ field }} as timestamp))
    when octet_length({{ field }}) = 10 and {{ field }} like '____-__-__'
        then unix_micros(try_cast({{ field }} as {{ ("timestamp" if on_spark else "timestamp_ntz") | sql }}))
end end / 1e6
{%- endmacro %}

{# The field as a timestamp, parsed with the pattern of --time-format, or NULL. #}
{% macro patterned_time(field, time_format) -%}
{% if time_format.endswith("z") %}
{% set field = with_zone_offset(field, " " if time_format.rstrip("z").endswith(" ") else "") %}
{% set time_format = time_format.rstrip("z") ~ "XXX" %}
{% endif %}
{% if time_format.isalpha() and "MMM" not in time_format %}
{# A spreadsheet reads a string of digits as a number, and drops its leading zero. #}
{% set field %}if(length({{ field }}) = {{ time_format | length - 1 }}, concat('0', {{ field }}), {{ field }}){% endset %}
{% endif %}
{# DuckDB would read the 24 of 1/1/24 as the year 24. #}
{% set parsed_time %}try_to_timestamp({{ field }}, {{ time_format }}){% endset %}
case
    {% if "yyy" not in time_format %}
    {# Spark would read the 98 of 1/1/98 as 2098. #}
    when year({{ parsed_time }}) >= 2069 then {{ parsed_time }} - interval 100 years
    {% endif %}
    when year({{ parsed_time }}) >= 1000 then {{ parsed_time }}
end
{%- endmacro %}

{# The epoch seconds of a time that iso_seconds does not parse, or NULL. #}
{% macro formatted_seconds(field, time_format, on_spark) -%}
{% if time_format -%}
unix_micros({{ patterned_time(field, time_format) }}) / 1e6
{%- else -%}
{# Both engines' casts accept non-ISO formats, and they differ. Spark would read 12:30 as today. #}
{% set iso_text %}replace(replace(replace({{ with_zone_offset(field) }}, '/', '-'), ' +', '+'), ' -', '-'){% endset %}
{# Spark and DuckDB 1.5 require seconds before a zone. #}
{% set with_seconds = "$1:00$2" if on_spark else "\\1:00\\2" %}
{% set iso_text %}regexp_replace({{ iso_text }}, '([ T][0-9]{1,2}:[0-9]{2})([-+]| [A-Z])', {{ with_seconds | literal }}){% endset %}
case when {{ field }} rlike '^[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}([ T][0-9]{1,2}:[0-9]{2}.*)?$'
    then unix_micros(try_cast({{ iso_text }} as timestamp)) / 1e6 end
{%- endif %}
{%- endmacro %}

{# A field that --where compares with a time. #}
{% macro compared_time(field, time_format) -%}
coalesce(
    {% if time_format %}
    {{ patterned_time(field, time_format) }},
    {% else %}
    cast(from_unixtime(floor({{ epoch_seconds(trimmed_number(field)) }})) as timestamp),
    {% endif %}
    try_cast({{ with_zone_offset(field) }} as timestamp)
)
{%- endmacro %}
