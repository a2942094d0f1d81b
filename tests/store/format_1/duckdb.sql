begin;
create table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_item_statistics" as
select cast(item_id as VARCHAR) as item_id, cast(popularity as BIGINT) as popularity, cast(bias as DOUBLE) as bias from (values
('=jam', 2, NULL),
('cup', 3, NULL),
('pot', 3, NULL),
('tea', 4, NULL)
) as stored(item_id, popularity, bias);
comment on table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_item_statistics" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_recommendations" as
select cast(user_id as VARCHAR) as user_id, cast(item_id as VARCHAR) as item_id, cast(rank as INTEGER) as rank, cast(score as DOUBLE) as score, cast(because_item_id as VARCHAR) as because_item_id from (values
('ann', '=jam', 1, 2.3729632740824185, 'tea'),
('bob', 'pot', 2, 1.4457637380991764, 'tea'),
('cat', 'cup', 1, 2.286196399406939, 'tea'),
('dan', 'pot', 1, 1.4462406251802888, '=jam'),
('eve', 'tea', 1, 0.9287712379549451, 'pot'),
('bob', '=jam', 1, 1.8072046726239703, 'tea'),
('eve', 'cup', 3, 0.46438561897747255, 'pot'),
('eve', '=jam', 2, 0.5804820237218407, 'pot')
) as stored(user_id, item_id, rank, score, because_item_id);
comment on table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_record" as
select cast(run_id as VARCHAR) as run_id, cast(format_version as INTEGER) as format_version, cast(status as VARCHAR) as status, cast(record as VARCHAR) as record from (values
('20270104_161250_381efbe7b', 1, 'succeeded', '{
  "run_id": "20270104_161250_381efbe7b",
  "command": "run",
  "status": "succeeded",
  "started_at": "2027-01-04T16:12:50+00:00",
  "finished_at": "2027-01-04T16:12:50+00:00",
  "error": null,
  "previous_run_id": null,
  "settings": {
    "input": "orders.csv",
    "user_col": null,
    "item_col": null,
    "value_col": null,
    "time_col": null,
    "binary": false,
    "duplicates": "max",
    "where": null,
    "since": null,
    "until": null,
    "delimiter": null,
    "header": null,
    "quotes": null,
    "encoding": "utf-8",
    "decimal": null,
    "time_format": null,
    "max_bad_share": 0.0,
    "plan": "auto",
    "blocks": null,
    "broadcast_limit_mb": null,
    "measure": "jaccard",
    "param": {},
    "measures_dir": null,
    "based_on": "items",
    "interaction_cut": 600,
    "seed": 0,
    "min_user_interactions": 1,
    "min_support": 1,
    "shrinkage": 0.0,
    "threshold": null,
    "top_k": 100,
    "keep_self": false,
    "num_users": null,
    "baseline_rounds": 3,
    "max_pairs": 1000000000000.0,
    "top_n": 10,
    "scoring": "sum",
    "neighbors_of": null,
    "max_history": 50000,
    "half_life": null,
    "users": null,
    "items": null,
    "exclude": null,
    "allow_seen": false,
    "backfill": "none",
    "output": null,
    "format": "parquet",
    "table_format": "parquet",
    "keep_runs": 5,
    "keep_days": 30.0,
    "dead_after_hours": 48.0,
    "engine": "duckdb",
    "schema": "format_1",
    "max_drop": 0.5,
    "accept_drop": false
  },
  "measure": {
    "name": "jaccard",
    "parameters": {},
    "text": "-- Shared users as a fraction of the users of either item (Jaccard, Tanimoto).\nselect\n    1 as preprocess,\n    count(*) as norm,\n    norm_i + norm_j - dot as either,\n    dot / either as similarity,\n    least(norm_i, norm_j) / greatest(norm_i, norm_j) as upper_bound\n"
  },
  "columns": {
    "user": "user_id",
    "item": "item_id",
    "value": "rating",
    "time": "timestamp"
  },
  "counts": {
    "rows_read": 12,
    "rows_dropped": 0,
    "dropped_no_user": 0,
    "dropped_no_item": 0,
    "dropped_no_value": 0,
    "dropped_no_time": 0,
    "dropped_before_since": 0,
    "dropped_after_until": 0,
    "dropped_bad_value": 0,
    "dropped_bad_time": 0,
    "dropped_malformed": 0,
    "dropped_bad_encoding": 0,
    "rows_kept": 12,
    "zero_values": 0,
    "negative_values": 0,
    "rows_without_time": 0,
    "oldest_time": 1709251200,
    "newest_time": 1709769600,
    "rows_merged": 0,
    "interactions": 12,
    "interactions_not_positive": 0,
    "users": 5,
    "items": 4,
    "histories_too_short": 0,
    "histories_cut": 0,
    "rows_cut": 0,
    "pairs": 32,
    "similarity_plan": "broadcast",
    "similarity_blocks": 1,
    "items_with_neighbors": 4,
    "neighbors": 12,
    "neighbors_on_one_user": 6,
    "undefined_scores": 0,
    "emptied_by_cut": 0,
    "recommendation_plan": "broadcast",
    "recommendation_blocks": 1,
    "recommendations": 8,
    "users_covered": 5
  },
  "mean_value": null,
  "step_seconds": {
    "prepare": 0.034,
    "read": 0.079,
    "merge": 0.022,
    "cut": 0.011,
    "similarities": 0.047,
    "store neighbours": 0.011,
    "recommendations": 0.037,
    "audit": 0.027
  },
  "outputs": {
    "similar_items": "format_1.similar_items",
    "recommendations": "format_1.recommendations"
  },
  "files": {},
  "format_version": 1
}')
) as stored(run_id, format_version, status, record);
comment on table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_record" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_similar_items" as
select cast(item_id as VARCHAR) as item_id, cast(similar_item_id as VARCHAR) as similar_item_id, cast(rank as INTEGER) as rank, cast(similarity as DOUBLE) as similarity, cast(support as BIGINT) as support from (values
('tea', 'cup', 1, 0.75, 3),
('tea', '=jam', 2, 0.5, 2),
('tea', 'pot', 3, 0.4, 2),
('cup', 'tea', 1, 0.75, 3),
('cup', '=jam', 2, 0.25, 1),
('cup', 'pot', 3, 0.2, 1),
('pot', 'tea', 1, 0.4, 2),
('pot', '=jam', 2, 0.25, 1),
('pot', 'cup', 3, 0.2, 1),
('=jam', 'tea', 1, 0.5, 2),
('=jam', 'cup', 2, 0.25, 1),
('=jam', 'pot', 3, 0.25, 1)
) as stored(item_id, similar_item_id, rank, similarity, support);
comment on table "memory"."format_1"."ssnm_20270104_161250_381efbe7b_similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_1"."ssnm_20270104_161250_674c38737_item_statistics" as
select cast(item_id as VARCHAR) as item_id, cast(popularity as BIGINT) as popularity, cast(bias as DOUBLE) as bias from (values
('=jam', 2, NULL),
('cup', 3, NULL),
('pot', 3, NULL),
('tea', 4, NULL)
) as stored(item_id, popularity, bias);
comment on table "memory"."format_1"."ssnm_20270104_161250_674c38737_item_statistics" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_1"."ssnm_20270104_161250_674c38737_recommendations" as
select cast(user_id as VARCHAR) as user_id, cast(item_id as VARCHAR) as item_id, cast(rank as INTEGER) as rank, cast(score as DOUBLE) as score, cast(because_item_id as VARCHAR) as because_item_id from (values
('ann', '=jam', 1, 2.426490887470701, 'pot'),
('bob', 'pot', 1, 1.8307796906433231, 'tea'),
('cat', 'cup', 1, 2.810729555739818, 'tea'),
('dan', 'pot', 1, 2.1431314503462424, '=jam'),
('eve', 'tea', 1, 1.2103886904702457, 'pot'),
('bob', '=jam', 2, 1.551442426610961, 'cup'),
('eve', 'cup', 3, 0.557262742772967, 'pot'),
('eve', '=jam', 2, 1.02565625181789, 'pot')
) as stored(user_id, item_id, rank, score, because_item_id);
comment on table "memory"."format_1"."ssnm_20270104_161250_674c38737_recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_1"."ssnm_20270104_161250_674c38737_record" as
select cast(run_id as VARCHAR) as run_id, cast(format_version as INTEGER) as format_version, cast(status as VARCHAR) as status, cast(record as VARCHAR) as record from (values
('20270104_161250_674c38737', 1, 'succeeded', '{
  "run_id": "20270104_161250_674c38737",
  "command": "run",
  "status": "succeeded",
  "started_at": "2027-01-04T16:12:50+00:00",
  "finished_at": "2027-01-04T16:12:50+00:00",
  "error": null,
  "previous_run_id": "20270104_161250_381efbe7b",
  "settings": {
    "input": "orders.csv",
    "user_col": null,
    "item_col": null,
    "value_col": null,
    "time_col": null,
    "binary": false,
    "duplicates": "max",
    "where": null,
    "since": null,
    "until": null,
    "delimiter": null,
    "header": null,
    "quotes": null,
    "encoding": "utf-8",
    "decimal": null,
    "time_format": null,
    "max_bad_share": 0.0,
    "plan": "auto",
    "blocks": null,
    "broadcast_limit_mb": null,
    "measure": "cosine",
    "param": {},
    "measures_dir": null,
    "based_on": "items",
    "interaction_cut": 600,
    "seed": 0,
    "min_user_interactions": 1,
    "min_support": 1,
    "shrinkage": 0.0,
    "threshold": null,
    "top_k": 100,
    "keep_self": false,
    "num_users": null,
    "baseline_rounds": 3,
    "max_pairs": 1000000000000.0,
    "top_n": 10,
    "scoring": "sum",
    "neighbors_of": null,
    "max_history": 50000,
    "half_life": null,
    "users": null,
    "items": null,
    "exclude": null,
    "allow_seen": false,
    "backfill": "none",
    "output": null,
    "format": "parquet",
    "table_format": "parquet",
    "keep_runs": 5,
    "keep_days": 30.0,
    "dead_after_hours": 48.0,
    "engine": "duckdb",
    "schema": "format_1",
    "max_drop": 0.5,
    "accept_drop": false
  },
  "measure": {
    "name": "cosine",
    "parameters": {},
    "text": "-- Cosine of the angle between two items'' vectors of values.\nselect\n    sqrt(sum(value * value)) as norm,\n    dot / (norm_i * norm_j) as similarity\n"
  },
  "columns": {
    "user": "user_id",
    "item": "item_id",
    "value": "rating",
    "time": "timestamp"
  },
  "counts": {
    "rows_read": 12,
    "rows_dropped": 0,
    "dropped_no_user": 0,
    "dropped_no_item": 0,
    "dropped_no_value": 0,
    "dropped_no_time": 0,
    "dropped_before_since": 0,
    "dropped_after_until": 0,
    "dropped_bad_value": 0,
    "dropped_bad_time": 0,
    "dropped_malformed": 0,
    "dropped_bad_encoding": 0,
    "rows_kept": 12,
    "zero_values": 0,
    "negative_values": 0,
    "rows_without_time": 0,
    "oldest_time": 1709251200,
    "newest_time": 1709769600,
    "rows_merged": 0,
    "interactions": 12,
    "interactions_not_positive": 0,
    "users": 5,
    "items": 4,
    "histories_too_short": 0,
    "histories_cut": 0,
    "rows_cut": 0,
    "pairs": 32,
    "similarity_plan": "broadcast",
    "similarity_blocks": 1,
    "items_with_neighbors": 4,
    "neighbors": 12,
    "neighbors_on_one_user": 6,
    "undefined_scores": 0,
    "emptied_by_cut": 0,
    "recommendation_plan": "broadcast",
    "recommendation_blocks": 1,
    "recommendations": 8,
    "users_covered": 5
  },
  "mean_value": null,
  "step_seconds": {
    "prepare": 0.014,
    "read": 0.026,
    "merge": 0.019,
    "cut": 0.003,
    "similarities": 0.025,
    "store neighbours": 0.007,
    "recommendations": 0.021,
    "audit": 0.025
  },
  "outputs": {
    "similar_items": "format_1.similar_items",
    "recommendations": "format_1.recommendations"
  },
  "files": {},
  "format_version": 1
}')
) as stored(run_id, format_version, status, record);
comment on table "memory"."format_1"."ssnm_20270104_161250_674c38737_record" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_1"."ssnm_20270104_161250_674c38737_similar_items" as
select cast(item_id as VARCHAR) as item_id, cast(similar_item_id as VARCHAR) as similar_item_id, cast(rank as INTEGER) as rank, cast(similarity as DOUBLE) as similarity, cast(support as BIGINT) as support from (values
('tea', 'cup', 1, 0.8966119804454215, 3),
('tea', 'pot', 2, 0.5212860351426869, 2),
('tea', '=jam', 3, 0.2993453443880276, 2),
('cup', 'tea', 1, 0.8966119804454215, 3),
('cup', '=jam', 2, 0.3312945782245396, 1),
('cup', 'pot', 3, 0.23999999999999996, 1),
('pot', 'tea', 1, 0.5212860351426869, 2),
('pot', '=jam', 2, 0.44172610429938614, 1),
('pot', 'cup', 3, 0.23999999999999996, 1),
('=jam', 'pot', 1, 0.44172610429938614, 1),
('=jam', 'cup', 2, 0.3312945782245396, 1),
('=jam', 'tea', 3, 0.2993453443880276, 2)
) as stored(item_id, similar_item_id, rank, similarity, support);
comment on table "memory"."format_1"."ssnm_20270104_161250_674c38737_similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_1"."recommendations" as
select *, '20270104_161250_381efbe7b' as run_id from "ssnm_20270104_161250_381efbe7b_recommendations";
comment on view "memory"."format_1"."recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create or replace view "memory"."format_1"."recommendations" as
select *, '20270104_161250_674c38737' as run_id from "ssnm_20270104_161250_674c38737_recommendations";
comment on view "memory"."format_1"."recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_1"."similar_items" as
select *, '20270104_161250_381efbe7b' as run_id from "ssnm_20270104_161250_381efbe7b_similar_items";
comment on view "memory"."format_1"."similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create or replace view "memory"."format_1"."similar_items" as
select *, '20270104_161250_674c38737' as run_id from "ssnm_20270104_161250_674c38737_similar_items";
comment on view "memory"."format_1"."similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_1"."ssnm_published_run" as
select '20270104_161250_381efbe7b' as run_id;
comment on view "memory"."format_1"."ssnm_published_run" is 'Managed by ssnm-sql';
commit;

begin;
create or replace view "memory"."format_1"."ssnm_published_run" as
select '20270104_161250_674c38737' as run_id;
comment on view "memory"."format_1"."ssnm_published_run" is 'Managed by ssnm-sql';
commit;
