-- One row: the number of users, and an item id that contains an output delimiter, if there is one.
-- Inputs: users, items
-- Parameters: row_delimiter, entry_delimiter
select (select count(id) from {{ ref("users") }}) as user_count, min(id) as ambiguous_id
from {{ ref("items") }}
where contains(id, {{ row_delimiter }}) or contains(id, {{ entry_delimiter }})
