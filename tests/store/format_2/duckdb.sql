begin;
create table "memory"."format_2"."ssnm_20270110_070403_785949af8_item_statistics" as
select cast(item_id as VARCHAR) as item_id, cast(popularity as BIGINT) as popularity, cast(bias as DOUBLE) as bias, cast(key as INTEGER) as key, cast(demand as DOUBLE) as demand, cast(trend as DOUBLE) as trend, cast(is_showable as BOOLEAN) as is_showable from (values
('cup', 3, NULL, 0, 2.344041682731822, 0.971896365402885, TRUE),
('jam', 2, NULL, 1, 1.7676964855108843, 1.0218577748195856, FALSE),
('mug', 2, NULL, 2, 1.8619728212469777, 1.0420639701900751, TRUE),
('pot', 3, NULL, 3, 2.5943771564133074, 1.017423730540889, TRUE),
('tea', 6, NULL, 4, 4.75762666878457, 0.9700497558864719, TRUE)
) as stored(item_id, popularity, bias, key, demand, trend, is_showable);
comment on table "memory"."format_2"."ssnm_20270110_070403_785949af8_item_statistics" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070403_785949af8_recommendations" as
select cast(user_id as VARCHAR) as user_id, cast(item_id as VARCHAR) as item_id, cast(rank as INTEGER) as rank, cast(score as DOUBLE) as score, cast(because_item_id as VARCHAR) as because_item_id, cast(source as VARCHAR) as source from (values
('ann', 'mug', 1, 0.00923441498168137, 'tea', 'personal'),
('bob', 'pot', 1, 0.006913174223363795, 'tea', 'personal'),
('cat', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('dan', 'mug', 1, 0.02770324494504411, 'tea', 'personal'),
('eve', 'cup', 2, 0.0, NULL, 'backfill'),
('fay', 'mug', 1, 0.02770324494504411, 'tea', 'personal'),
('gus', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('eve', 'tea', 1, 0.00832544144080235, 'pot', 'personal')
) as stored(user_id, item_id, rank, score, because_item_id, source);
comment on table "memory"."format_2"."ssnm_20270110_070403_785949af8_recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070403_785949af8_record" as
select cast(run_id as VARCHAR) as run_id, cast(format_version as INTEGER) as format_version, cast(status as VARCHAR) as status, cast(record as VARCHAR) as record from (values
('20270110_070403_785949af8', 1, 'succeeded', '{
  "run_id": "20270110_070403_785949af8",
  "command": "run",
  "status": "succeeded",
  "started_at": "2027-01-10T07:04:03+00:00",
  "finished_at": "2027-01-10T07:04:07+00:00",
  "error": null,
  "previous_run_id": null,
  "compared_with": null,
  "changed": {},
  "accepted": [],
  "settings": {
    "engine": "duckdb",
    "schema": "format_2",
    "table_format": "parquet",
    "input": "orders.csv",
    "user_col": null,
    "item_col": null,
    "value_col": null,
    "time_col": null,
    "action_col": null,
    "target_action": null,
    "basket_col": null,
    "binary": false,
    "duplicates": null,
    "where": null,
    "since": null,
    "until": null,
    "delimiter": null,
    "header": null,
    "quotes": null,
    "backslash_quotes": false,
    "encoding": "utf-8",
    "decimal": null,
    "time_format": null,
    "max_bad_share": 0.0,
    "output": null,
    "format": "parquet",
    "keep_runs": 5,
    "keep_days": 30.0,
    "dead_after_hours": 48.0,
    "max_drop": 0.5,
    "accept_drop": false,
    "measure": "damped_cosine",
    "param": {},
    "measures_dir": null,
    "plan": "auto",
    "blocks": null,
    "broadcast_limit_mb": null,
    "based_on": "items",
    "interaction_cut": 600,
    "seed": 0,
    "min_user_interactions": 1,
    "min_support": 2,
    "window": null,
    "shrinkage": 0.0,
    "threshold": null,
    "top_k": 100,
    "ridge": 8.0,
    "overlap": 2.0,
    "keep_self": false,
    "num_users": null,
    "baseline_rounds": 3,
    "max_pairs": 1000000000000.0,
    "scoring": "learned",
    "neighbors_of": null,
    "recency": null,
    "trend": "auto",
    "max_history": 50000,
    "half_life": null,
    "top_n": 10,
    "users": null,
    "items": "items.csv",
    "items_where": "in_stock = ''true''",
    "max_per": [
      "family",
      1
    ],
    "fallback_by": null,
    "exclude": "exclusions.csv",
    "allow_seen": false,
    "only_seen": false,
    "backfill": "popular"
  },
  "measure": {
    "name": "damped_cosine",
    "parameters": {
      "user_damping": 0.5,
      "item_damping": 0.5,
      "neighbor_damping": 0.5
    },
    "text": "-- Cosine on presence that discounts heavy users and, adjustably, popular items.\nselect\n    pow(count(*) over per_user, -{{ param(\"user_damping\", 0.5) }} / 2) as preprocess,\n    count(*) as norm,\n    pow(norm_i, {{ param(\"item_damping\", 0.5) }}) as size_i,\n    pow(norm_j, {{ param(\"neighbor_damping\", 0.5) }}) as size_j,\n    dot / (size_i * size_j) as similarity\n"
  },
  "columns": {
    "user": "user_id",
    "item": "item_id",
    "value": "rating",
    "time": "timestamp"
  },
  "counts": {
    "rows_read": 16,
    "rows_dropped": 0,
    "dropped_no_user": 0,
    "dropped_no_item": 0,
    "dropped_no_action": 0,
    "dropped_no_value": 0,
    "dropped_no_time": 0,
    "dropped_before_since": 0,
    "dropped_after_until": 0,
    "dropped_bad_value": 0,
    "dropped_bad_time": 0,
    "dropped_stray_time": 0,
    "dropped_malformed": 0,
    "dropped_long_id": 0,
    "dropped_rounded_id": 0,
    "dropped_bad_encoding": 0,
    "rows_kept": 16,
    "zero_values": 0,
    "negative_values": 0,
    "guest_rows": 0,
    "rows_without_time": 0,
    "oldest_time": 1709251200,
    "newest_time": 1709856000,
    "notes": {
      "such as": "user ''ann'', item ''cup''"
    },
    "rows_merged": 0,
    "interactions": 16,
    "interactions_not_positive": 0,
    "users": 7,
    "items": 5,
    "histories_too_short": 0,
    "histories_cut": 0,
    "rows_cut": 0,
    "pairs": 42,
    "similarity_plan": "plain",
    "similarity_blocks": 1,
    "similarity_plan_reason": "the pairs are few",
    "items_with_neighbors": 5,
    "neighbors": 5,
    "neighbors_on_one_user": 0,
    "undefined_scores": 0,
    "emptied_by_cut": 0,
    "fallback_neighbors": 0,
    "items_on_fallback_alone": 0,
    "trend_days": 14.0,
    "showable_listed": 5,
    "showable_matched": 5,
    "showable_shown": 4,
    "excluded_listed": 1,
    "excluded_matched": 1,
    "recommendation_plan": "plain",
    "recommendation_blocks": 1,
    "recommendation_plan_reason": "the pairs are few",
    "recommendations": 8,
    "backfilled": 1,
    "users_with_personal": 7,
    "users_covered": 7
  },
  "mean_value": null,
  "step_seconds": {
    "prepare": 0.289,
    "read": 0.934,
    "merge": 0.231,
    "rules": 0.762,
    "cut": 0.031,
    "similarities": 0.449,
    "weights": 0.124,
    "store neighbours": 0.265,
    "recommendations": 0.449,
    "audit": 0.282
  },
  "outputs": {
    "similar_items": "format_2.similar_items",
    "recommendations": "format_2.recommendations"
  },
  "files": {},
  "format_version": 1
}')
) as stored(run_id, format_version, status, record);
comment on table "memory"."format_2"."ssnm_20270110_070403_785949af8_record" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070403_785949af8_seeds" as
select cast(user_id as VARCHAR) as user_id, cast(user_key as INTEGER) as user_key, cast(source_key as INTEGER) as source_key, cast(amount as DOUBLE) as amount, cast(fade as DOUBLE) as fade from (values
('dan', 3, 1, 1.0, 1.0),
('dan', 3, 4, 1.0, 1.0),
('dan', 3, 0, 0.5, 0.5),
('gus', 6, 2, 1.0, 1.0),
('gus', 6, 4, 0.5, 0.5),
('eve', 4, 3, 1.0, 1.0),
('bob', 1, 2, 1.0, 1.0),
('bob', 1, 0, 0.5, 0.5),
('bob', 1, 4, 0.3333333333333333, 0.3333333333333333),
('cat', 2, 1, 1.0, 1.0),
('cat', 2, 3, 1.0, 1.0),
('cat', 2, 4, 0.5, 0.5),
('fay', 5, 4, 1.0, 1.0),
('ann', 0, 3, 1.0, 1.0),
('ann', 0, 0, 0.5, 0.5),
('ann', 0, 4, 0.3333333333333333, 0.3333333333333333)
) as stored(user_id, user_key, source_key, amount, fade);
comment on table "memory"."format_2"."ssnm_20270110_070403_785949af8_seeds" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070403_785949af8_similar_items" as
select cast(item_id as VARCHAR) as item_id, cast(similar_item_id as VARCHAR) as similar_item_id, cast(rank as INTEGER) as rank, cast(similarity as DOUBLE) as similarity, cast(support as BIGINT) as support from (values
('cup', 'tea', 1, 0.408248290463863, 3),
('jam', 'tea', 1, 0.3333333333333333, 2),
('mug', 'tea', 1, 0.3707908118985982, 2),
('pot', 'tea', 1, 0.2721655269759087, 2),
('tea', 'cup', 1, 0.408248290463863, 3)
) as stored(item_id, similar_item_id, rank, similarity, support);
comment on table "memory"."format_2"."ssnm_20270110_070403_785949af8_similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070403_785949af8_weights" as
select cast(source_key as INTEGER) as source_key, cast(item_key as INTEGER) as item_key, cast(weight as DOUBLE) as weight from (values
(1, 4, 0.03494897607683898),
(2, 4, 0.017470386514835234),
(0, 4, 0.03857182464405417),
(3, 4, 0.00858248908396891),
(4, 3, 0.020384351227060244),
(4, 2, 0.02658497533504682),
(4, 1, 0.025935639383913738),
(4, 0, 0.03265571366112774)
) as stored(source_key, item_key, weight);
comment on table "memory"."format_2"."ssnm_20270110_070403_785949af8_weights" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070407_79504e23e_item_statistics" as
select cast(item_id as VARCHAR) as item_id, cast(popularity as BIGINT) as popularity, cast(bias as DOUBLE) as bias, cast(key as INTEGER) as key, cast(demand as DOUBLE) as demand, cast(trend as DOUBLE) as trend, cast(is_showable as BOOLEAN) as is_showable from (values
('cup', 3, NULL, 0, 2.344041682731822, 0.971896365402885, TRUE),
('jam', 2, NULL, 1, 1.7676964855108843, 1.0218577748195856, FALSE),
('mug', 2, NULL, 2, 1.8619728212469777, 1.0420639701900751, TRUE),
('pot', 3, NULL, 3, 2.5943771564133074, 1.017423730540889, TRUE),
('tea', 6, NULL, 4, 4.75762666878457, 0.9700497558864719, TRUE)
) as stored(item_id, popularity, bias, key, demand, trend, is_showable);
comment on table "memory"."format_2"."ssnm_20270110_070407_79504e23e_item_statistics" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070407_79504e23e_recommendations" as
select cast(user_id as VARCHAR) as user_id, cast(item_id as VARCHAR) as item_id, cast(rank as INTEGER) as rank, cast(score as DOUBLE) as score, cast(because_item_id as VARCHAR) as because_item_id, cast(source as VARCHAR) as source from (values
('dan', 'mug', 1, 0.02770324494504411, 'tea', 'personal'),
('dan', 'pot', 2, 0.020739522670091385, 'tea', 'personal'),
('gus', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('gus', 'pot', 2, 0.010369761335045692, 'tea', 'personal'),
('eve', 'tea', 1, 0.00832544144080235, 'pot', 'personal'),
('bob', 'pot', 1, 0.006913174223363795, 'tea', 'personal'),
('cat', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('cat', 'mug', 2, 0.013851622472522055, 'tea', 'personal'),
('fay', 'cup', 1, 0.03173796941688739, 'tea', 'personal'),
('fay', 'mug', 2, 0.02770324494504411, 'tea', 'personal'),
('fay', 'pot', 3, 0.020739522670091385, 'tea', 'personal'),
('ann', 'mug', 1, 0.00923441498168137, 'tea', 'personal'),
('eve', 'cup', 2, 0.0, NULL, 'backfill'),
('eve', 'mug', 3, 0.0, NULL, 'backfill')
) as stored(user_id, item_id, rank, score, because_item_id, source);
comment on table "memory"."format_2"."ssnm_20270110_070407_79504e23e_recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070407_79504e23e_record" as
select cast(run_id as VARCHAR) as run_id, cast(format_version as INTEGER) as format_version, cast(status as VARCHAR) as status, cast(record as VARCHAR) as record from (values
('20270110_070407_79504e23e', 1, 'succeeded', '{
  "run_id": "20270110_070407_79504e23e",
  "command": "run",
  "status": "succeeded",
  "started_at": "2027-01-10T07:04:07+00:00",
  "finished_at": "2027-01-10T07:04:09+00:00",
  "error": null,
  "previous_run_id": "20270110_070403_785949af8",
  "compared_with": "20270110_070403_785949af8",
  "changed": {
    "similar_items": 0.0,
    "recommendations": 0.0
  },
  "accepted": [],
  "settings": {
    "engine": "duckdb",
    "schema": "format_2",
    "table_format": "parquet",
    "input": "orders.csv",
    "user_col": null,
    "item_col": null,
    "value_col": null,
    "time_col": null,
    "action_col": null,
    "target_action": null,
    "basket_col": null,
    "binary": false,
    "duplicates": null,
    "where": null,
    "since": null,
    "until": null,
    "delimiter": null,
    "header": null,
    "quotes": null,
    "backslash_quotes": false,
    "encoding": "utf-8",
    "decimal": null,
    "time_format": null,
    "max_bad_share": 0.0,
    "output": null,
    "format": "parquet",
    "keep_runs": 5,
    "keep_days": 30.0,
    "dead_after_hours": 48.0,
    "max_drop": 0.5,
    "accept_drop": false,
    "measure": "damped_cosine",
    "param": {},
    "measures_dir": null,
    "plan": "auto",
    "blocks": null,
    "broadcast_limit_mb": null,
    "based_on": "items",
    "interaction_cut": 600,
    "seed": 0,
    "min_user_interactions": 1,
    "min_support": 2,
    "window": null,
    "shrinkage": 0.0,
    "threshold": null,
    "top_k": 100,
    "ridge": 8.0,
    "overlap": 2.0,
    "keep_self": false,
    "num_users": null,
    "baseline_rounds": 3,
    "max_pairs": 1000000000000.0,
    "scoring": "learned",
    "neighbors_of": null,
    "recency": null,
    "trend": "auto",
    "max_history": 50000,
    "half_life": null,
    "top_n": 10,
    "users": null,
    "items": "items.csv",
    "items_where": "in_stock = ''true''",
    "max_per": null,
    "fallback_by": null,
    "exclude": null,
    "allow_seen": false,
    "only_seen": false,
    "backfill": "popular"
  },
  "measure": {
    "name": "damped_cosine",
    "parameters": {
      "user_damping": 0.5,
      "item_damping": 0.5,
      "neighbor_damping": 0.5
    },
    "text": "-- Cosine on presence that discounts heavy users and, adjustably, popular items.\nselect\n    pow(count(*) over per_user, -{{ param(\"user_damping\", 0.5) }} / 2) as preprocess,\n    count(*) as norm,\n    pow(norm_i, {{ param(\"item_damping\", 0.5) }}) as size_i,\n    pow(norm_j, {{ param(\"neighbor_damping\", 0.5) }}) as size_j,\n    dot / (size_i * size_j) as similarity\n"
  },
  "columns": {
    "user": "user_id",
    "item": "item_id",
    "value": "rating",
    "time": "timestamp"
  },
  "counts": {
    "rows_read": 16,
    "rows_dropped": 0,
    "dropped_no_user": 0,
    "dropped_no_item": 0,
    "dropped_no_action": 0,
    "dropped_no_value": 0,
    "dropped_no_time": 0,
    "dropped_before_since": 0,
    "dropped_after_until": 0,
    "dropped_bad_value": 0,
    "dropped_bad_time": 0,
    "dropped_stray_time": 0,
    "dropped_malformed": 0,
    "dropped_long_id": 0,
    "dropped_rounded_id": 0,
    "dropped_bad_encoding": 0,
    "rows_kept": 16,
    "zero_values": 0,
    "negative_values": 0,
    "guest_rows": 0,
    "rows_without_time": 0,
    "oldest_time": 1709251200,
    "newest_time": 1709856000,
    "notes": {
      "such as": "user ''ann'', item ''cup''"
    },
    "rows_merged": 0,
    "interactions": 16,
    "interactions_not_positive": 0,
    "users": 7,
    "items": 5,
    "histories_too_short": 0,
    "histories_cut": 0,
    "rows_cut": 0,
    "pairs": 42,
    "similarity_plan": "plain",
    "similarity_blocks": 1,
    "similarity_plan_reason": "the pairs are few",
    "items_with_neighbors": 5,
    "neighbors": 7,
    "neighbors_on_one_user": 0,
    "undefined_scores": 0,
    "emptied_by_cut": 0,
    "trend_days": 14.0,
    "showable_listed": 5,
    "showable_matched": 5,
    "showable_shown": 4,
    "recommendation_plan": "plain",
    "recommendation_blocks": 1,
    "recommendation_plan_reason": "the pairs are few",
    "recommendations": 14,
    "backfilled": 2,
    "users_with_personal": 7,
    "users_covered": 7
  },
  "mean_value": null,
  "step_seconds": {
    "prepare": 0.102,
    "read": 0.235,
    "merge": 0.105,
    "rules": 0.165,
    "cut": 0.018,
    "similarities": 0.241,
    "weights": 0.066,
    "store neighbours": 0.063,
    "recommendations": 0.213,
    "audit": 0.183
  },
  "outputs": {
    "similar_items": "format_2.similar_items",
    "recommendations": "format_2.recommendations"
  },
  "files": {},
  "format_version": 1
}')
) as stored(run_id, format_version, status, record);
comment on table "memory"."format_2"."ssnm_20270110_070407_79504e23e_record" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070407_79504e23e_seeds" as
select cast(user_id as VARCHAR) as user_id, cast(user_key as INTEGER) as user_key, cast(source_key as INTEGER) as source_key, cast(amount as DOUBLE) as amount, cast(fade as DOUBLE) as fade from (values
('dan', 3, 1, 1.0, 1.0),
('dan', 3, 4, 1.0, 1.0),
('dan', 3, 0, 0.5, 0.5),
('gus', 6, 2, 1.0, 1.0),
('gus', 6, 4, 0.5, 0.5),
('eve', 4, 3, 1.0, 1.0),
('bob', 1, 2, 1.0, 1.0),
('bob', 1, 0, 0.5, 0.5),
('bob', 1, 4, 0.3333333333333333, 0.3333333333333333),
('cat', 2, 1, 1.0, 1.0),
('cat', 2, 3, 1.0, 1.0),
('cat', 2, 4, 0.5, 0.5),
('fay', 5, 4, 1.0, 1.0),
('ann', 0, 3, 1.0, 1.0),
('ann', 0, 0, 0.5, 0.5),
('ann', 0, 4, 0.3333333333333333, 0.3333333333333333)
) as stored(user_id, user_key, source_key, amount, fade);
comment on table "memory"."format_2"."ssnm_20270110_070407_79504e23e_seeds" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070407_79504e23e_similar_items" as
select cast(item_id as VARCHAR) as item_id, cast(similar_item_id as VARCHAR) as similar_item_id, cast(rank as INTEGER) as rank, cast(similarity as DOUBLE) as similarity, cast(support as BIGINT) as support from (values
('pot', 'tea', 1, 0.2721655269759087, 2),
('tea', 'cup', 1, 0.408248290463863, 3),
('tea', 'mug', 2, 0.3707908118985982, 2),
('tea', 'pot', 3, 0.2721655269759087, 2),
('jam', 'tea', 1, 0.3333333333333333, 2),
('mug', 'tea', 1, 0.3707908118985982, 2),
('cup', 'tea', 1, 0.408248290463863, 3)
) as stored(item_id, similar_item_id, rank, similarity, support);
comment on table "memory"."format_2"."ssnm_20270110_070407_79504e23e_similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070407_79504e23e_weights" as
select cast(source_key as INTEGER) as source_key, cast(item_key as INTEGER) as item_key, cast(weight as DOUBLE) as weight from (values
(4, 0, 0.03265571366112774),
(3, 4, 0.00858248908396891),
(1, 4, 0.03494897607683898),
(2, 4, 0.017470386514835234),
(0, 4, 0.03857182464405417),
(4, 3, 0.020384351227060244),
(4, 2, 0.02658497533504682),
(4, 1, 0.025935639383913738)
) as stored(source_key, item_key, weight);
comment on table "memory"."format_2"."ssnm_20270110_070407_79504e23e_weights" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070409_3802945ec_fresh_recommendations" as
select cast(user_id as VARCHAR) as user_id, cast(item_id as VARCHAR) as item_id, cast(rank as INTEGER) as rank, cast(score as DOUBLE) as score, cast(because_item_id as VARCHAR) as because_item_id from (values
('dan', 'mug', 1, 0.02770324494504411, 'tea'),
('dan', 'pot', 2, 0.020739522670091385, 'tea'),
('gus', 'cup', 1, 0.015868984708443695, 'tea'),
('gus', 'pot', 2, 0.010369761335045692, 'tea'),
('eve', 'tea', 1, 0.00832544144080235, 'pot'),
('bob', 'pot', 1, 0.006913174223363795, 'tea'),
('cat', 'cup', 1, 0.015868984708443695, 'tea'),
('cat', 'mug', 2, 0.013851622472522055, 'tea'),
('fay', 'cup', 1, 0.03173796941688739, 'tea'),
('fay', 'mug', 2, 0.02770324494504411, 'tea'),
('fay', 'pot', 3, 0.020739522670091385, 'tea'),
('ann', 'mug', 1, 0.00923441498168137, 'tea')
) as stored(user_id, item_id, rank, score, because_item_id);
comment on table "memory"."format_2"."ssnm_20270110_070409_3802945ec_fresh_recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create table "memory"."format_2"."ssnm_20270110_070409_3802945ec_record" as
select cast(run_id as VARCHAR) as run_id, cast(format_version as INTEGER) as format_version, cast(status as VARCHAR) as status, cast(record as VARCHAR) as record from (values
('20270110_070409_3802945ec', 1, 'succeeded', '{
  "run_id": "20270110_070409_3802945ec",
  "command": "recommend",
  "status": "succeeded",
  "started_at": "2027-01-10T07:04:09+00:00",
  "finished_at": "2027-01-10T07:04:10+00:00",
  "error": null,
  "previous_run_id": null,
  "compared_with": null,
  "changed": {},
  "accepted": [],
  "settings": {
    "engine": "duckdb",
    "schema": "format_2",
    "table_format": "parquet",
    "input": "orders.csv",
    "user_col": null,
    "item_col": null,
    "value_col": null,
    "time_col": null,
    "action_col": null,
    "target_action": null,
    "basket_col": null,
    "binary": false,
    "duplicates": null,
    "where": null,
    "since": null,
    "until": null,
    "delimiter": null,
    "header": null,
    "quotes": null,
    "backslash_quotes": false,
    "encoding": "utf-8",
    "decimal": null,
    "time_format": null,
    "max_bad_share": 0.0,
    "output": null,
    "format": "parquet",
    "keep_runs": 5,
    "keep_days": 30.0,
    "dead_after_hours": 48.0,
    "max_drop": 0.5,
    "accept_drop": false,
    "model": null,
    "scoring": "learned",
    "neighbors_of": null,
    "recency": null,
    "trend": "auto",
    "max_history": 50000,
    "half_life": null,
    "top_n": 10,
    "users": null,
    "items": null,
    "items_where": null,
    "max_per": null,
    "fallback_by": null,
    "exclude": null,
    "allow_seen": false,
    "only_seen": false,
    "backfill": "none",
    "plan": "auto",
    "blocks": null,
    "broadcast_limit_mb": null,
    "model_run_id": "20270110_070407_79504e23e"
  },
  "measure": {
    "name": "damped_cosine",
    "parameters": {
      "user_damping": 0.5,
      "item_damping": 0.5,
      "neighbor_damping": 0.5
    },
    "text": "-- Cosine on presence that discounts heavy users and, adjustably, popular items.\nselect\n    pow(count(*) over per_user, -{{ param(\"user_damping\", 0.5) }} / 2) as preprocess,\n    count(*) as norm,\n    pow(norm_i, {{ param(\"item_damping\", 0.5) }}) as size_i,\n    pow(norm_j, {{ param(\"neighbor_damping\", 0.5) }}) as size_j,\n    dot / (size_i * size_j) as similarity\n"
  },
  "columns": {
    "user": "user_id",
    "item": "item_id",
    "value": "rating",
    "time": "timestamp"
  },
  "counts": {
    "rows_read": 16,
    "rows_dropped": 0,
    "dropped_no_user": 0,
    "dropped_no_item": 0,
    "dropped_no_action": 0,
    "dropped_no_value": 0,
    "dropped_no_time": 0,
    "dropped_before_since": 0,
    "dropped_after_until": 0,
    "dropped_bad_value": 0,
    "dropped_bad_time": 0,
    "dropped_stray_time": 0,
    "dropped_malformed": 0,
    "dropped_long_id": 0,
    "dropped_rounded_id": 0,
    "dropped_bad_encoding": 0,
    "rows_kept": 16,
    "zero_values": 0,
    "negative_values": 0,
    "guest_rows": 0,
    "rows_without_time": 0,
    "oldest_time": 1709251200,
    "newest_time": 1709856000,
    "notes": {
      "such as": "user ''ann'', item ''cup''"
    },
    "rows_merged": 0,
    "interactions": 16,
    "interactions_not_positive": 0,
    "users": 7,
    "items": 5,
    "trend_days": 14.0,
    "showable_as_in_run": "items.csv",
    "recommendation_plan": "plain",
    "recommendation_blocks": 1,
    "recommendation_plan_reason": "the pairs are few",
    "recommendations": 12,
    "users_covered": 7
  },
  "mean_value": null,
  "step_seconds": {
    "prepare": 0.06,
    "read": 0.353,
    "merge": 0.277,
    "recommendations": 0.113,
    "audit": 0.064
  },
  "outputs": {
    "fresh_recommendations": "format_2.fresh_recommendations"
  },
  "files": {},
  "format_version": 1
}')
) as stored(run_id, format_version, status, record);
comment on table "memory"."format_2"."ssnm_20270110_070409_3802945ec_record" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_2"."fresh_recommendations" as
select *, '20270110_070409_3802945ec' as run_id from "ssnm_20270110_070409_3802945ec_fresh_recommendations";
comment on view "memory"."format_2"."fresh_recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_2"."recommendations" as
select *, '20270110_070403_785949af8' as run_id from "ssnm_20270110_070403_785949af8_recommendations";
comment on view "memory"."format_2"."recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create or replace view "memory"."format_2"."recommendations" as
select *, '20270110_070407_79504e23e' as run_id from "ssnm_20270110_070407_79504e23e_recommendations";
comment on view "memory"."format_2"."recommendations" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_2"."similar_items" as
select *, '20270110_070403_785949af8' as run_id from "ssnm_20270110_070403_785949af8_similar_items";
comment on view "memory"."format_2"."similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create or replace view "memory"."format_2"."similar_items" as
select *, '20270110_070407_79504e23e' as run_id from "ssnm_20270110_070407_79504e23e_similar_items";
comment on view "memory"."format_2"."similar_items" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_2"."ssnm_published_recommend" as
select '20270110_070409_3802945ec' as run_id;
comment on view "memory"."format_2"."ssnm_published_recommend" is 'Managed by ssnm-sql';
commit;

begin;
create view "memory"."format_2"."ssnm_published_run" as
select '20270110_070403_785949af8' as run_id;
comment on view "memory"."format_2"."ssnm_published_run" is 'Managed by ssnm-sql';
commit;

begin;
create or replace view "memory"."format_2"."ssnm_published_run" as
select '20270110_070407_79504e23e' as run_id;
comment on view "memory"."format_2"."ssnm_published_run" is 'Managed by ssnm-sql';
commit;
