-- One row per list entry if there are no lists: an empty table with the columns of ranked_candidates.sql.
-- Inputs: none
select 0 as user_key, 0 as item_key, 0 as rank, 0e0 as score, 0 as because_key where false
