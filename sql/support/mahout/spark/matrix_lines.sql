-- One output line per matrix row: row<TAB>column:strength column:strength, in rank order. An empty row is only its id.
-- Inputs: matrix_entries (similarity_matrix_entries or input_matrix_entries)
-- Parameters: row_delimiter, entry_delimiter, strength_delimiter, omits_strength
{% from "macros/java.sql" import format_java_number %}
with formatted_entries as (
    select
        row_id,
        rank,
        {% if omits_strength %}
        column_id as entry
        {% else %}
        concat(column_id, {{ strength_delimiter }}, {{ format_java_number("strength", "double") }}) as entry
        {% endif %}
    from {{ ref("matrix_entries") }}
),

entry_arrays as (
    select row_id, count(entry) as entry_count, sort_array(collect_list(struct(rank, entry))) as entries
    from formatted_entries
    group by row_id
)

select
    case when entry_count = 0 then row_id
        else concat(row_id, {{ row_delimiter }}, array_join(transform(entries, e -> e.entry), {{ entry_delimiter }}))
    end as line
from entry_arrays
order by row_id
