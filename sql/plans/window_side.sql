-- One row per row of a side and bucket of --window positions in which it can be paired with the other side.
-- Joining on the bucket keeps the number of pairs linear in the length of a history.
-- Inputs: pair_side
-- Parameters: side, window
{% for offset in ([0] if side == "i" else [-1, 0, 1]) %}
select
    *,
    cast(user_key as bigint) * 2147483648 + cast(floor(position_{{ side | sql }} / {{ window }}) as bigint) + {{ offset }} as window_bucket
from {{ ref("pair_side") }}
{{ ("" if loop.last else "union all") | sql }}
{% endfor %}
