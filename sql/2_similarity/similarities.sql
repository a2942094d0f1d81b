-- One row per pair of items with enough common users: the measure's `similarity`, after --shrinkage.
-- Inputs: cooccurrences, norms_i (norms), norms_j (norms), totals (through the measure)
-- Parameters: measure, min_support, keep_self, shrinkage
with raw_similarities as (
    select item_i, item_j, cast({{ measure.similarity }} as double) as similarity, support, weighted_support
    from {{ ref("cooccurrences") }} as cooccurrences
    {# Each side whose norm the measure uses, with the terms that norms.sql computed from it. #}
    {% for side, terms in measure.terms_by_side.items() %}
    join (select item_key, norm as norm_{{ side | sql }}, {{ terms | map("sql") | listed }} from {{ ref("norms_" ~ side) }}) as {{ side | sql }}
        on {{ side | sql }}.item_key = item_{{ side | sql }}
    {% endfor %}
    where support >= {{ min_support }}
        {% if not keep_self %}
        and item_i <> item_j
        {% endif %}
)

select
    item_i,
    item_j,
    similarity{% if shrinkage %} * support / (support + {{ shrinkage }}){% endif %} as similarity,
    cast(support as int) as support,
    weighted_support
from raw_similarities
