-- One row per user, item or pair of an auxiliary input whose ids have keys.
-- Inputs: id_rows (the auxiliary input), users, items
-- Parameters: roles
select distinct
    {% for role in roles %}
    {{ role | sql }}s.key as {{ role | sql }}_key{{ ("," if not loop.last else "") | sql }}
    {% endfor %}
from {{ ref("id_rows") }} as id_rows
{% for role in roles %}
join {{ ref(role ~ "s") }} as {{ role | sql }}s on {{ role | sql }}s.id = id_rows.{{ role | sql }}_id
{% endfor %}
