-- One row per profile entry, with the user's baseline.
-- Inputs: user_profiles, user_baselines
select profiles.*, baseline as user_baseline
from {{ ref("user_profiles") }} as profiles
join {{ ref("user_baselines") }} as user_baselines using (user_key)
