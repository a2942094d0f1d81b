-- One row per role (user or item) and id status, with counts of the interactions that have such an id.
-- Inputs: interactions, users, items, published_users (published_ids, if any), item_statistics (of the published run, if stored)
-- Parameters: start_time, duration
-- An id is 'known' to the published run, 'reformatted' from a known one, 'swapped' with the other column, or 'new'.
-- An interaction is later if it is from start_time on, and new if it is later or its item is not known.
-- The baseline period has the duration of the later one, and ends at start_time.
{% macro normalize(column) -%}
regexp_replace(lower(trim({{ column | sql }})), '^0+|[.]0+$', '')
{%- endmacro %}
{% set is_timed = start_time is not none %}
with id_totals as (
    {% for role in ("user", "item") %}
    select {{ role }} as role, ids.key, cast(ids.id as string) as id, totals.*
    from (
        select
            {{ role | sql }}_key as id_key,
            count(value) as interaction_count,
            {% if is_timed %}
            count(case when time >= {{ start_time }} then 1 end) as later_count,
            count(case when time >= {{ start_time - duration }} and time < {{ start_time }} then 1 end) as baseline_count,
            -- An interaction without a time is from before --since, or undated.
            bool_or(time is null or time < {{ start_time }}) as has_earlier_rows,
            bool_or(time is null or time < {{ start_time - duration }}) as precedes_baseline
            {% else %}
            0 as later_count, 0 as baseline_count, true as has_earlier_rows, true as precedes_baseline
            {% endif %}
        from {{ ref("interactions") }}
        group by {{ role | sql }}_key
    ) as totals
    join {{ ref(role ~ "s") }} as ids on ids.key = totals.id_key
    {% if not loop.last %}
    union all
    {% endif %}
    {% endfor %}
),

-- The published run stores all of its items, but only those users who have a list.
stored_ids as (
    select 'item' as role, cast(null as string) as id where false
    {% if item_statistics %}
    union all
    select 'item', cast(item_id as string) from {{ ref("item_statistics") }}
    {% endif %}
    {% if published_users %}
    union all
    select 'user', id from {{ ref("published_users") }}
    {% endif %}
),

marked_ids as (
    select
        id_totals.*,
        stored_ids.id is not null or (has_earlier_rows and (id_totals.role = 'user' or {{ not item_statistics }})) as is_known
    from id_totals
    left join stored_ids on stored_ids.role = id_totals.role and stored_ids.id = id_totals.id
),

normalized_known_ids as (
    select role, {{ normalize("id") }} as normalized_id from marked_ids where is_known
    union
    select role, {{ normalize("id") }} from stored_ids
),

-- New items that are stored users, and whose users are stored only as items. With integer ids, either alone is common.
swapped_items as (
    select new_items.key
    from marked_ids as new_items
    join stored_ids as stored_users on stored_users.role = 'user' and stored_users.id = new_items.id
    join {{ ref("interactions") }} as interactions on interactions.item_key = new_items.key
    join {{ ref("users") }} as users on users.key = interactions.user_key
    left join stored_ids as same_ids on same_ids.id = cast(users.id as string)
    where new_items.role = 'item' and not new_items.is_known
    group by new_items.key
    having bool_or(same_ids.role = 'item') and not bool_or(same_ids.role = 'user')
),

classified_ids as (
    select
        marked_ids.*,
        case
            when is_known then 'known'
            when swapped_items.key is not null then 'swapped'
            when normalized_id is not null then 'reformatted'
            else 'new'
        end as id_status,
        case when marked_ids.role = 'item' and not is_known then interaction_count else later_count end as new_count
    from marked_ids
    left join swapped_items on marked_ids.role = 'item' and swapped_items.key = marked_ids.key
    left join normalized_known_ids on normalized_known_ids.role = marked_ids.role and normalized_id = {{ normalize("marked_ids.id") }}
)

select
    role,
    id_status,
    count(*) as id_count,
    min(id) as example_id,
    cast(sum(new_count) as bigint) as new_count,
    cast(sum(later_count) as bigint) as later_count,
    cast(sum(baseline_count) as bigint) as baseline_count,
    -- Interactions in the baseline period whose id first appeared in it.
    cast(sum(case when precedes_baseline then 0 else baseline_count end) as bigint) as baseline_first_count
from classified_ids
group by role, id_status
