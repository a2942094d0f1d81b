-- One row per source, which is an item of a history, and candidate item. The weight is the similarity.
-- Inputs: neighbors
-- Parameters: uses_candidate_neighbors
{% if uses_candidate_neighbors %}
-- A candidate is scored from its own neighbors.
select neighbor_key as source_key, item_key, similarity as weight
{% else %}
-- The neighbors of a history item are its candidates.
select item_key as source_key, neighbor_key as item_key, similarity as weight
{% endif %}
from {{ ref("neighbors") }}
