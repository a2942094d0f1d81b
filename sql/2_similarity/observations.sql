-- One row per interaction that the measure can use. Pairs are formed within each `user_key`.
-- For user-based neighbors the two roles are exchanged here, so the later files need no second version.
-- Inputs: interactions (or residuals, for a measure that uses them), baskets (under --basket-col)
-- Parameters: measure, grouping_role, compared_role
select
    {{ grouping_role | sql }}_key as user_key,
    {{ compared_role | sql }}_key as item_key,
    {% if measure.uses_residuals %}
    residual,
    {% endif %}
    {% if baskets %}
    -- Each guest basket is a separate customer.
    coalesce(customer, -1 - user_key) as customer,
    {% endif %}
    time,
    value
from {{ ref("interactions") }} as interactions
{% if baskets %}
join {{ ref("baskets") }} as baskets on baskets.key = user_key
{% endif %}
-- A measure that ignores values uses only positive interactions, so a return does not count.
where {{ ("value is not null" if measure.uses_values else "value > 0") | sql }}
