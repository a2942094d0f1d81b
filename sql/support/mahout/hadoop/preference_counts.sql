-- One row: the dimensions of the input, against which the flags of rowsimilarity are validated.
-- Inputs: preferences (mahout_preferences), preference_lines
select
    (select count(*) from {{ ref("preferences") }}) as preference_count,
    (select count(distinct user_id) from {{ ref("preferences") }}) as user_count,
    (select max(second_id) from {{ ref("preference_lines") }}) as max_column_index,
    (
        select max(row_length) from (select count(*) as row_length from {{ ref("preferences") }} group by item_id)
    ) as max_row_length
