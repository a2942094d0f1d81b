-- One row per basket and item, net of returns, where quantities are summed. A line with nothing left has a NULL value.
-- A return in another basket, such as a credit note, cancels the customer's latest earlier purchases of the item.
-- Inputs: interactions (of baskets), baskets
{% set newest_first %}partition by customer, item_key order by time desc nulls last, value, user_key rows unbounded preceding{% endset %}
with customer_lines as (
    -- Each guest basket is a separate customer.
    select user_key, item_key, value, time, coalesce(customer, -1 - user_key) as customer
    from {{ ref("interactions") }} as interactions
    join {{ ref("baskets") }} as baskets on baskets.key = user_key
),

running_totals as (
    select
        *,
        sum(value) over ({{ newest_first }}) as total_from_line,
        sum(value) over (partition by customer, item_key) as net_total
    from customer_lines
),

-- The remaining quantity is the minimum, over all later lines, of the sum from this line to that one.
remaining_quantities as (
    select *, total_from_line - max(total_from_line - value) over ({{ newest_first }}) as remaining
    from running_totals
)

-- The tolerance absorbs rounding errors of fractional quantities.
select user_key, item_key, if(least(remaining, net_total) > abs(value) * 1e-9, remaining, null) as value, time
from remaining_quantities
