-- One row per row of the input, with its time and its final status code under the time window.
-- Inputs: parsed_rows
-- Parameters: window, codes
{# A spreadsheet counts days from 1899-12-30, which is 25,569 days before the epoch. #}
{% set seconds = ("coalesce(seconds, round((nullif(small_number, 0) - 25569) * 86400))" if window.has_serial_dates else "seconds") | sql %}
{% set time = {"dates": seconds, "sequence": "coalesce(small_number, seconds)", "unknown": "coalesce(seconds, small_number)"}[window.time_type] | sql %}
with rows_with_time as (
    select *, {% if window.min_invalid_time %}if({{ time }} < {{ window.min_invalid_time }}, {{ time }}, null){% else %}{{ time }}{% endif %} as time
    from {{ ref("parsed_rows") }}
)

select
    *,
    case
        {% if window.until is not none %}
        -- A row without a usable value marks its item as seen, so --until applies to it too.
        when {{ seconds if window.time_type == "dates" else "time" | sql }} >= {{ window.until }}
            and (parse_status_code <= {{ codes.valid }} or parse_status_code in ({{ codes.no_value }}, {{ codes.bad_value }}))
            then {{ codes.after_until }}
        {% endif %}
        when parse_status_code > {{ codes.valid }} then parse_status_code
        {% if window.validates_time %}
        when time is null and has_time_field then if({{ seconds }} is null, {{ codes.bad_time }}, {{ codes.stray_time }})
        {% endif %}
        {% if window.requires_time %}
        when time is null then {{ codes.no_time }}
        {% endif %}
        {% if window.since is not none %}
        when time < {{ window.since }} then {{ codes.before_since }}
        {% elif window.duration_seconds %}
        when time < (select max(time) from rows_with_time where parse_status_code <= {{ codes.valid }}) - {{ window.duration_seconds }}
            then {{ codes.before_since }}
        {% endif %}
        else parse_status_code
    end as status_code
from rows_with_time
