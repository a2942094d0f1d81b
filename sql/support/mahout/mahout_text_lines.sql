-- One row per line that is not blank, without a byte-order mark or a carriage return.
-- Inputs: none
-- Parameters: file_views (any number of opened file sets), padding
with file_lines as (
    {% for file_view in file_views %}
    select line from {{ file_view }}
    union all
    {% endfor %}
    select '' as line
)

select trim({{ "\ufeff\r" | literal }} from line) as line
from file_lines
where trim({{ padding }} from line) <> ''
