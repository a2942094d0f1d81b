-- One row per event. An event before --since, or without a usable value or time, has a NULL value and a NULL time,
-- and only marks its item as seen.
-- Times after the reference time `max_time` are outliers, and are capped at it. A guest's event has a basket and no user.
-- Inputs: windowed_rows (the input, with a status code for each row)
-- Parameters: columns, codes, max_time
select
    user_id,
    item_id,
    case when status_code <= {{ codes.valid }} then value end as value,
    case
        {% if max_time is not none %}
        when status_code <= {{ codes.valid }} and time > {{ max_time }} then {{ max_time }}
        {% endif %}
        when status_code <= {{ codes.valid }} then time
    end as time,
    {{ ("action" if "action" in columns else "cast(null as string)") | sql }} as action,
    {{ ("basket_id" if "basket" in columns else "cast(null as string)") | sql }} as basket_id
from {{ ref("windowed_rows") }}
where status_code <= {{ codes.valid }} or (user_id is not null and status_code in (
    {{ codes.before_since }}, {{ codes.no_time }}, {{ codes.bad_time }}, {{ codes.stray_time }},
    {{ codes.no_value }}, {{ codes.bad_value }}
))
