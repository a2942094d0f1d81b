-- One row per value of a column, for its most frequent values. NULL counts as a value.
-- Inputs: source (the rows of --items, or source_fields)
-- Parameters: field, limit
select
    value,
    count(*) as row_count,
    count(*) over () as distinct_count,
    count(case when not value rlike '^-?[0-9]+([.][0-9]+)?$' then 1 end) over () as non_numeric_count
from (select {{ field }} as value from {{ ref("source") }})
group by value
order by row_count desc, value nulls last
limit {{ limit }}
