-- One row: the number of published rows up to max_rank, and how many of them are still there in the same list.
-- Inputs: published (the published lists), result (the lists that are to replace them)
-- Parameters: schema (their ResultSchema), list_key (a SQL expression), max_rank
with published_top_rows as (
    select cast({{ list_key | sql }} as string) as list_id, cast({{ schema.candidate_column | sql }} as string) as candidate_id
    from {{ ref("published") }}
    where rank <= {{ max_rank }}
),

current_top_rows as (
    select cast({{ list_key | sql }} as string) as list_id, cast({{ schema.candidate_column | sql }} as string) as candidate_id
    from {{ ref("result") }}
    where rank <= {{ max_rank }}
)

select {{ schema.name }} as subject, count(*) as published_count, count(current_top_rows.candidate_id) as retained_count
from published_top_rows
left join current_top_rows on current_top_rows.list_id = published_top_rows.list_id and current_top_rows.candidate_id = published_top_rows.candidate_id
