-- One row per list: its rows, each followed by run_id, as CSV for PostgreSQL's COPY. Text is quoted and NULL is empty.
-- Inputs: result (a stored result)
-- Parameters: columns, key_columns, run_id
select
    -- Collecting structs and then formatting them needs far less memory than collecting formatted text.
    array_join(transform(
        collect_list(struct({{ columns | map(attribute="name") | reject("in", key_columns) | map("sql") | listed }})),
        entry -> concat(
            {% for column in columns %}
            {% set field = (column.name if column.name in key_columns else "entry." ~ column.name) | sql %}
            {% if column.kind == "string" %}
            case when {{ field }} is null then '' else concat('"', replace({{ field }}, '"', '""'), '"') end, ',',
            {% else %}
            coalesce(cast({{ field }} as string), ''), ',',
            {% endif %}
            {% endfor %}
            {{ run_id ~ "\n" }}
        )
    ), '') as content,
    count(*) as row_count
from {{ ref("result") }}
group by {{ key_columns | map("sql") | listed }}
