-- One row: the pairs of --exclude, those with known ids, and those that would match with the two columns swapped.
-- Inputs: id_pairs (the rows of --exclude), resolved_keys, users, items
select
    (select count(*) from (select distinct * from {{ ref("id_pairs") }})) as pair_count,
    (select count(*) from {{ ref("resolved_keys") }}) as known_count,
    (
        select count(*) from {{ ref("id_pairs") }}
        where cast(user_id as string) in (select cast(id as string) from {{ ref("items") }})
            and cast(item_id as string) in (select cast(id as string) from {{ ref("users") }})
    ) as swapped_count
