-- One row per profile entry, with its user's id: the histories that `show --why` reads.
-- Inputs: user_profiles, users
select users.id as user_id, profiles.*
from {{ ref("user_profiles") }} as profiles
join {{ ref("users") }} as users on users.key = user_key
