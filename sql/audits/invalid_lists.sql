-- One row per list that violates an invariant, with the first audit that it fails.
-- Inputs: result (a result that is to be published)
-- Parameters: schema (its ResultSchema), list_key (a SQL expression), forbids_self_pairs
{% from "macros/scores.sql" import finite %}
{% macro count_distinct(column) -%}
{# On Spark, two distinct counts would shuffle every row twice. #}
{{ (("size(collect_set(%s))" if on_spark else "count(distinct %s)") % column) | sql }}
{%- endmacro %}
with list_violations as (
    select
        {{ list_key | sql }} as list_id,
        case
            when {{ count_distinct(schema.candidate_column) }} < count(*)
                then 'unique_keys: A list contains a candidate more than once.'
            when count({{ finite(schema.score_column) }}) < count(*)
                then 'finite_scores: A score is missing, NaN or infinite.'
            {% if schema.is_ranked %}
            when {{ count_distinct("rank") }} < count(*) or min(rank) <> 1 or max(rank) <> count(*)
                then 'contiguous_ranks: The ranks of a list are not consecutive integers from 1.'
            {% endif %}
            {% if forbids_self_pairs %}
            when bool_or({{ list_key | sql }} = {{ schema.candidate_column | sql }})
                then 'no_self_pair: An item or user is its own neighbor.'
            {% endif %}
        end as violation
    from {{ ref("result") }}
    group by {{ list_key | sql }}
)

select violation, concat('the list of ', coalesce(cast(list_id as string), 'NULL'), ' in ', {{ schema.name }}) as example
from list_violations
where violation is not null
