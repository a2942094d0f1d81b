-- One row: how the ids of one role in an auxiliary input match the known ids.
-- Inputs: id_rows (the auxiliary input), known_ids (users or items), normalized_ids
-- Parameters: role, column, target
{% import "macros/ids.sql" as ids %}
with source_ids as (
    select distinct {{ role | sql }}_id as id from {{ ref("id_rows") }} where {{ role | sql }}_id is not null
),

matched_ids as (
    select
        source_ids.id,
        {{ ids.converted("source_ids.id", column, target) }} as converted_id,
        {% if target.kind in ("text", "string") %}
        coalesce(known.id, normalized_known.known_id) as known_id,
        known.id is null and (
            normalized_known.known_id is not null or {{ ids.normalized("source_ids.id", column) }} <> cast(source_ids.id as string)
        ) as needs_normalization
        {% else %}
        known.id as known_id,
        false as needs_normalization
        {% endif %}
    from source_ids
    left join {{ ref("known_ids") }} as known on known.id = {{ ids.converted("source_ids.id", column, target) }}
    {% if target.kind in ("text", "string") %}
    left join {{ ref("normalized_ids") }} as normalized_known on normalized_id = {{ ids.normalized("source_ids.id", column) }}
    {% endif %}
),

-- Detects the same number in another format, such as 007 for 7. Larger numbers collide as doubles.
known_numbers as (
    select distinct try_cast(id as double) as number from {{ ref("known_ids") }}
    where abs(try_cast(id as double)) < 1e15
)

select
    count(*) as id_count,
    count(known_id) as match_count,
    count(case when needs_normalization then 1 end) as unnormalized_count,
    count(case when converted_id is null then 1 end) as unconvertible_count,
    count(case when known_id is null then number end) as reformatted_count,
    min(case when converted_id is null or (known_id is null and number is not null) then cast(id as string) end)
        as example_id
from matched_ids
left join known_numbers on number = try_cast(id as double)
