-- One row per item and neighbor, by id: the published result. A user-based run publishes it as `similar_users`.
-- Inputs: neighbors (or capped_lists, or fallback_neighbors), items
-- Parameters: role, has_fallback
select
    source_items.id as {{ role | sql }}_id,
    neighbor_items.id as similar_{{ role | sql }}_id,
    rank,
    similarity,
    cast(support as bigint) as support
    {% if has_fallback %}
    , if(support > 0, 'similar', 'fallback') as source
    {% endif %}
from {{ ref("neighbors") }} as neighbors
join {{ ref("items") }} as source_items on source_items.key = item_key
join {{ ref("items") }} as neighbor_items on neighbor_items.key = neighbor_key
