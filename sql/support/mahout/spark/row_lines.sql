-- One row per line: a matrix row's id and its tokens. A token is an array of a column id and an optional strength.
-- Inputs: text (mahout_text_lines)
-- Parameters: row_delimiter, entry_delimiter, strength_delimiter, omits_strength
{% from "macros/mahout.sql" import get_field, has_invalid_encoding %}
{% from "macros/fields.sql" import plain_number %}
{% set strength_text %}coalesce({{ get_field("token", 1) }}, '1'){% endset %}
with split_lines as (
    select line, split(line, {{ row_delimiter }}) as fields from {{ ref("text") }}
),

tokenized_lines as (
    select
        line,
        {{ get_field("fields", 0) }} as row_id,
        size(filter(fields, field -> field <> '')) > if({{ get_field("fields", 1) }} is null, 1, 2) as has_extra_fields,
        transform(
            filter(split(coalesce({{ get_field("fields", 1) }}, ''), {{ entry_delimiter }}), token -> token <> ''),
            {% if omits_strength %}
            token -> array(token)
            {% else %}
            token -> split(token, {{ strength_delimiter }})
            {% endif %}
        ) as tokens
    from split_lines
)

select
    row_id,
    tokens,
    case when row_id is null or has_extra_fields or {{ has_invalid_encoding("line") }} or size(filter(
        tokens,
        token -> size(token) > 2 or {{ get_field("token", 0) }} is null
            or {{ plain_number(strength_text, on_spark) }} is null
    )) > 0 then line end as invalid_line
from tokenized_lines
