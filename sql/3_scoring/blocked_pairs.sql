-- One row per user and item that must not be recommended to that user. A pair may occur more than once.
-- Inputs: interactions, excluded_pairs (under --exclude), rejected_pairs (under --negative-action)
-- Parameters: allow_seen
select user_key, item_key from {{ ref("interactions") }} where {{ not allow_seen }}
{% if excluded_pairs %}
union all
select user_key, item_key from {{ ref("excluded_pairs") }}
{% endif %}
{% if rejected_pairs %}
union all
select user_key, item_key from {{ ref("rejected_pairs") }}
{% endif %}
