-- One row: the number of a role's ids that occur both as 7 and as 7.0, and an example.
-- Inputs: events
-- Parameters: role
with distinct_ids as (select distinct {{ role | sql }}_id as id from {{ ref("events") }})

select count(*) as duplicate_count, min(plain.id) as example_id
from distinct_ids as plain
join distinct_ids as suffixed on suffixed.id = concat(plain.id, '.0')
where plain.id rlike '^[0-9]+$'
