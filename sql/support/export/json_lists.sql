-- One row per list: its key as text, and a JSON object with its key columns and its entries in rank order.
-- Inputs: result (a stored result)
-- Parameters: key_columns, candidate_column, score_column, candidate_role (item or user)
select
    -- Escaping the separator in all but the last key column keeps list_key unique.
    concat(
        {% for key_column in key_columns[:-1] %}
        replace(replace(cast({{ key_column | sql }} as string), '%', '%25'), ':', '%3A'), ':',
        {% endfor %}
        cast({{ key_columns[-1] | sql }} as string)
    ) as list_key,
    to_json(named_struct(
        {% for key_column in key_columns %}
        {{ key_column }}, {{ key_column | sql }},
        {% endfor %}
        {{ candidate_role ~ "s" }}, transform(
            sort_array(collect_list(
                named_struct('candidate_rank', rank, 'id', {{ candidate_column | sql }}, 'score', {{ score_column | sql }})
            )),
            entry -> named_struct({{ candidate_role ~ "_id" }}, entry.id, 'score', entry.score)
        )
    )) as content,
    count(*) as row_count
from {{ ref("result") }}
group by {{ key_columns | map("sql") | listed }}
