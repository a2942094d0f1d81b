-- One row per user or item: the existing keys, followed by keys for the ids that only an auxiliary input has.
-- Inputs: existing_keys (users or items), new_keys (users or items, of unknown_ids)
select key, id from {{ ref("existing_keys") }}
union all
select cast(key + (select count(*) from {{ ref("existing_keys") }}) as int), id from {{ ref("new_keys") }}
