-- One row per metric and group of test users: the model's and the baseline's means, and the standard error of their difference.
-- Inputs: model_outcomes (one row per test user), baseline_outcomes (the same for the baseline), test_users
-- Parameters: metrics
with paired_outcomes as (
    {% for metric in metrics %}
    select
        {{ metric }} as metric,
        explode(array('all', if(is_known, 'known', 'new'))) as user_group,
        model_outcomes.sample_count,
        model_outcomes.`{{ metric | sql }}` as model_sum,
        baseline_outcomes.`{{ metric | sql }}` as baseline_sum
    from {{ ref("test_users") }} as test_users
    join {{ ref("model_outcomes") }} as model_outcomes using (user_key)
    join {{ ref("baseline_outcomes") }} as baseline_outcomes using (user_key)
    {{ ("union all" if not loop.last else "") | sql }}
    {% endfor %}
),

group_means as (
    select
        metric,
        user_group,
        count(*) as user_count,
        avg(sample_count) as mean_sample_count,
        sum(model_sum) / sum(sample_count) as model_mean,
        sum(baseline_sum) / sum(sample_count) as baseline_mean
    from paired_outcomes
    group by metric, user_group
)

-- The standard error is clustered by user, because one user's ratings are not independent.
select
    metric,
    user_group,
    user_count,
    model_mean,
    baseline_mean,
    sqrt(avg(pow(model_sum - baseline_sum - sample_count * (model_mean - baseline_mean), 2)) / greatest(user_count - 1, 1))
        / mean_sample_count as standard_error
from paired_outcomes
join group_means using (metric, user_group)
group by metric, user_group, user_count, mean_sample_count, model_mean, baseline_mean
