-- One row per user and item, with the value of the measure's `preprocess`. Rows with an undefined value are dropped.
-- Inputs: cut (or positions), totals (through the measure)
-- Parameters: measure, payload_columns, learns_weights
with layer_0 as (
    select * from {{ ref("cut") }}
),

{# One layer per nesting level of the measure's `over per_user` and `over per_item` expressions. #}
{% for windows in measure.windows %}
layer_{{ loop.index }} as (
    select
        {% for name, window in windows.items() %}
        {{ window }} as {{ name | sql }},
        {% endfor %}
        *
    from layer_{{ loop.index0 }}
),

{% endfor %}
preprocessed_values as (
    select
        user_key,
        item_key,
        cast({{ measure.preprocess }} as double) as value,
        {% for name in payload_columns %}
        {{ name | sql }},
        {% endfor %}
        -- For learned weights: each pair of a user with m items has the weight m^-0.5.
        {{ ("pow(count(*) over (partition by user_key), -0.5e0)" if learns_weights else "1e0") | sql }} as user_weight
    from layer_{{ measure.windows | length }}
)

select * from preprocessed_values where abs(value) < 1e150
