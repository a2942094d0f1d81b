-- One row per pair of --exclude, by id. It includes unknown ids, which the input of `recommend` may contain.
-- Inputs: id_pairs (the rows of --exclude)
select distinct user_id, item_id
from {{ ref("id_pairs") }}
where user_id is not null and item_id is not null
