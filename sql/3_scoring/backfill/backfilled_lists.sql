-- One row per user and recommended item, labeled with its source.
-- Inputs: lists (ranked_candidates), backfill
select user_key, item_key, rank, score, because_key, 'personal' as source from {{ ref("lists") }}
union all
select user_key, item_key, rank, 0e0, null, 'backfill' from {{ ref("backfill") }}
