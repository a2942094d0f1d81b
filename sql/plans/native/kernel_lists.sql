-- One row per output row of the kernel, with the columns of top_k.sql.
-- Inputs: kernel_output (the rows of all tiles)
-- Parameters: join, null_value
{% set top_k = join.top_k %}
select
    left_key as {{ join.left.key | sql }},
    case when score <> {{ null_value }} then right_key end as {{ join.right.key | sql }},
    rank,
    nullif(score, {{ null_value }}) as {{ top_k.score_column | sql }},
    cast(nullif(detail, {{ null_value }}) as int) as {{ top_k.detail_column | sql }},
    {% if top_k.weight_column %}
    nullif(weight, {{ null_value }}) as {{ top_k.weight_column | sql }},
    {% endif %}
    cast(undefined_count as bigint) as undefined_count
from {{ ref("kernel_output") }}
