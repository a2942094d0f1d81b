-- One output line per user: user<TAB>[item:score,item:score], in rank order.
-- Inputs: lists (ranked_candidates), allowed_pairs (optional, from --userItemFile), items, users
-- Parameters: top_n
{% from "macros/java.sql" import format_java_number %}
with allowed_recommendations as (
    select user_key, item_key, score, row_number() over (partition by user_key order by rank) as output_rank
    from {{ ref("lists") }} as lists
    {% if allowed_pairs %}
    left semi join {{ ref("allowed_pairs") }} as allowed_pairs using (user_key, item_key)
    {% endif %}
    where score > 0
),

formatted_entries as (
    select
        user_key,
        output_rank,
        concat(cast(items.id as string), ':', {{ format_java_number("score", "float") }}) as entry
    from allowed_recommendations
    join {{ ref("items") }} as items on items.key = item_key
    where output_rank <= {{ top_n }}
),

entry_arrays as (
    select user_key, sort_array(collect_list(struct(output_rank, entry))) as entries
    from formatted_entries
    group by user_key
)

select concat(cast(users.id as string), '\t[', array_join(transform(entries, e -> e.entry), ','), ']') as line
from entry_arrays
join {{ ref("users") }} as users on users.key = user_key
order by users.id
