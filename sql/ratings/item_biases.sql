-- One row per rated item: the mean difference between its ratings and their current baselines, shrunk toward 0.
-- Inputs: interactions, mean_rating, user_baselines (from the second round on)
select item_key, sum(value - {{ ("baseline" if user_baselines else "mean_rating") | sql }}) / (10 + count(*)) as bias
from {{ ref("interactions") }} as interactions
{% if user_baselines %}
join {{ ref("user_baselines") }} as user_baselines using (user_key)
{% else %}
cross join {{ ref("mean_rating") }} as overall
{% endif %}
where value is not null
group by item_key
