-- One row per candidate id column of --items or --names that has values: how they match the known item ids.
-- Inputs: source_fields (with `columns` as its payload columns), known_ids (normalized_ids)
-- Parameters: columns
{% import "macros/ids.sql" as ids %}
with candidate_fields as (
    select explode(array(
        {% for column in columns %}
        named_struct('column_index', {{ loop.index0 }}, 'id', {{ ids.normalized_field("column_" ~ loop.index, column) }}){{ ("," if not loop.last else "") | sql }}
        {% endfor %}
    )) as field
    from {{ ref("source_fields") }}
),

distinct_values as (
    select field.column_index as column_index, field.id as id, count(*) as row_count
    from candidate_fields
    where field.id is not null
    group by field.column_index, field.id
)

select
    column_index,
    sum(row_count) as row_count,
    count(*) as distinct_count,
    count(normalized_id) as match_count,
    count(case when not normalized_id rlike '^-?[0-9.]+$' then 1 end) as text_match_count,
    (select count(*) from {{ ref("known_ids") }}) as known_count
from distinct_values
left join {{ ref("known_ids") }} as known on normalized_id = id
group by column_index
