-- One row per user and item: side i or side j of item_pairs.sql.
-- Inputs: vectors, norms (for size_constraint.sql)
-- Parameters: side, payload_columns
select
    user_key,
    item_key as item_{{ side | sql }},
    {% if norms %}
    -- collect_list drops NULL.
    coalesce(norm, cast('nan' as double)) as norm_{{ side | sql }},
    {% endif %}
    {% for name in payload_columns %}
    {{ name | sql }} as {{ name | sql }}_{{ side | sql }},
    {% endfor %}
    value as value_{{ side | sql }}{{ (", user_weight" if side == "i" else "") | sql }}
from {{ ref("vectors") }} as vectors
{% if norms %}
join {{ ref("norms") }} as norms using (item_key)
{% endif %}
