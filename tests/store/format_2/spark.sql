create table `format_2`.`ssnm_20270110_071029_303ba7735_item_statistics` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(popularity as bigint) as popularity, cast(bias as double) as bias, cast(key as int) as key, cast(demand as double) as demand, cast(trend as double) as trend, cast(is_showable as boolean) as is_showable from (values
('cup', 3, NULL, 0, 2.344041682731822, 0.971896365402885, TRUE),
('jam', 2, NULL, 1, 1.7676964855108843, 1.0218577748195856, FALSE),
('mug', 2, NULL, 2, 1.8619728212469777, 1.0420639701900751, TRUE),
('pot', 3, NULL, 3, 2.5943771564133074, 1.017423730540889, TRUE),
('tea', 6, NULL, 4, 4.75762666878457, 0.9700497558864719, TRUE)
) as stored(item_id, popularity, bias, key, demand, trend, is_showable);

create table `format_2`.`ssnm_20270110_071029_303ba7735_recommendations` using `parquet` comment 'Managed by ssnm-sql' as
select cast(user_id as string) as user_id, cast(item_id as string) as item_id, cast(rank as int) as rank, cast(score as double) as score, cast(because_item_id as string) as because_item_id, cast(source as string) as source from (values
('eve', 'cup', 2, 0.0, NULL, 'backfill'),
('eve', 'tea', 1, 0.00832544144080235, 'pot', 'personal'),
('cat', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('gus', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('ann', 'mug', 1, 0.00923441498168137, 'tea', 'personal'),
('dan', 'mug', 1, 0.02770324494504411, 'tea', 'personal'),
('fay', 'mug', 1, 0.02770324494504411, 'tea', 'personal'),
('bob', 'pot', 1, 0.006913174223363795, 'tea', 'personal')
) as stored(user_id, item_id, rank, score, because_item_id, source);

create table `format_2`.`ssnm_20270110_071029_303ba7735_record` using `parquet` comment 'Managed by ssnm-sql' as
select cast(run_id as string) as run_id, cast(format_version as int) as format_version, cast(status as string) as status, cast(record as string) as record from (values
('20270110_071029_303ba7735', 1, 'succeeded', '{\n  "run_id": "20270110_071029_303ba7735",\n  "command": "run",\n  "status": "succeeded",\n  "started_at": "2027-01-10T07:10:29+00:00",\n  "finished_at": "2027-01-10T07:11:14+00:00",\n  "error": null,\n  "previous_run_id": null,\n  "compared_with": null,\n  "changed": {},\n  "accepted": [],\n  "settings": {\n    "engine": "spark",\n    "schema": "format_2",\n    "table_format": "parquet",\n    "input": "orders.csv",\n    "user_col": null,\n    "item_col": null,\n    "value_col": null,\n    "time_col": null,\n    "action_col": null,\n    "target_action": null,\n    "basket_col": null,\n    "binary": false,\n    "duplicates": null,\n    "where": null,\n    "since": null,\n    "until": null,\n    "delimiter": null,\n    "header": null,\n    "quotes": null,\n    "backslash_quotes": false,\n    "encoding": "utf-8",\n    "decimal": null,\n    "time_format": null,\n    "max_bad_share": 0.0,\n    "output": null,\n    "format": "parquet",\n    "keep_runs": 5,\n    "keep_days": 30.0,\n    "dead_after_hours": 48.0,\n    "max_drop": 0.5,\n    "accept_drop": false,\n    "measure": "damped_cosine",\n    "param": {},\n    "measures_dir": null,\n    "plan": "auto",\n    "blocks": null,\n    "broadcast_limit_mb": null,\n    "based_on": "items",\n    "interaction_cut": 600,\n    "seed": 0,\n    "min_user_interactions": 1,\n    "min_support": 2,\n    "window": null,\n    "shrinkage": 0.0,\n    "threshold": null,\n    "top_k": 100,\n    "ridge": 8.0,\n    "overlap": 2.0,\n    "keep_self": false,\n    "num_users": null,\n    "baseline_rounds": 3,\n    "max_pairs": 1000000000000.0,\n    "scoring": "learned",\n    "neighbors_of": null,\n    "recency": null,\n    "trend": "auto",\n    "max_history": 50000,\n    "half_life": null,\n    "top_n": 10,\n    "users": null,\n    "items": "items.csv",\n    "items_where": "in_stock = \'true\'",\n    "max_per": [\n      "family",\n      1\n    ],\n    "fallback_by": null,\n    "exclude": "exclusions.csv",\n    "allow_seen": false,\n    "only_seen": false,\n    "backfill": "popular"\n  },\n  "measure": {\n    "name": "damped_cosine",\n    "parameters": {\n      "user_damping": 0.5,\n      "item_damping": 0.5,\n      "neighbor_damping": 0.5\n    },\n    "text": "-- Cosine on presence that discounts heavy users and, adjustably, popular items.\\nselect\\n    pow(count(*) over per_user, -{{ param(\\"user_damping\\", 0.5) }} / 2) as preprocess,\\n    count(*) as norm,\\n    pow(norm_i, {{ param(\\"item_damping\\", 0.5) }}) as size_i,\\n    pow(norm_j, {{ param(\\"neighbor_damping\\", 0.5) }}) as size_j,\\n    dot / (size_i * size_j) as similarity\\n"\n  },\n  "columns": {\n    "user": "user_id",\n    "item": "item_id",\n    "value": "rating",\n    "time": "timestamp"\n  },\n  "counts": {\n    "rows_read": 16,\n    "rows_dropped": 0,\n    "dropped_no_user": 0,\n    "dropped_no_item": 0,\n    "dropped_no_action": 0,\n    "dropped_no_value": 0,\n    "dropped_no_time": 0,\n    "dropped_before_since": 0,\n    "dropped_after_until": 0,\n    "dropped_bad_value": 0,\n    "dropped_bad_time": 0,\n    "dropped_stray_time": 0,\n    "dropped_malformed": 0,\n    "dropped_long_id": 0,\n    "dropped_rounded_id": 0,\n    "dropped_bad_encoding": 0,\n    "rows_kept": 16,\n    "zero_values": 0,\n    "negative_values": 0,\n    "guest_rows": 0,\n    "rows_without_time": 0,\n    "oldest_time": 1709251200,\n    "newest_time": 1709856000,\n    "notes": {\n      "such as": "user \'ann\', item \'cup\'"\n    },\n    "rows_merged": 0,\n    "interactions": 16,\n    "interactions_not_positive": 0,\n    "users": 7,\n    "items": 5,\n    "histories_too_short": 0,\n    "histories_cut": 0,\n    "rows_cut": 0,\n    "pairs": 42,\n    "similarity_plan": "plain",\n    "similarity_blocks": 1,\n    "similarity_plan_reason": "the pairs are few",\n    "items_with_neighbors": 5,\n    "neighbors": 5,\n    "neighbors_on_one_user": 0,\n    "undefined_scores": 0,\n    "emptied_by_cut": 0,\n    "trend_days": 14.0,\n    "fallback_neighbors": 0,\n    "items_on_fallback_alone": 0,\n    "showable_listed": 5,\n    "showable_matched": 5,\n    "showable_shown": 4,\n    "excluded_listed": 1,\n    "excluded_matched": 1,\n    "recommendation_plan": "plain",\n    "recommendation_blocks": 1,\n    "recommendation_plan_reason": "the pairs are few",\n    "recommendations": 8,\n    "backfilled": 1,\n    "users_with_personal": 7,\n    "users_covered": 7\n  },\n  "mean_value": null,\n  "step_seconds": {\n    "prepare": 5.767,\n    "read": 13.878,\n    "merge": 3.07,\n    "rules": 7.249,\n    "cut": 0.337,\n    "similarities": 3.45,\n    "weights": 1.218,\n    "store neighbours": 2.34,\n    "recommendations": 6.948,\n    "audit": 0.922\n  },\n  "outputs": {\n    "similar_items": "format_2.similar_items",\n    "recommendations": "format_2.recommendations"\n  },\n  "files": {},\n  "format_version": 1\n}')
) as stored(run_id, format_version, status, record);

create table `format_2`.`ssnm_20270110_071029_303ba7735_seeds` using `parquet` comment 'Managed by ssnm-sql' as
select cast(user_id as string) as user_id, cast(user_key as int) as user_key, cast(source_key as int) as source_key, cast(amount as double) as amount, cast(fade as double) as fade from (values
('ann', 0, 3, 1.0, 1.0),
('ann', 0, 0, 0.5, 0.5),
('ann', 0, 4, 0.3333333333333333, 0.3333333333333333),
('bob', 1, 2, 1.0, 1.0),
('bob', 1, 0, 0.5, 0.5),
('bob', 1, 4, 0.3333333333333333, 0.3333333333333333),
('cat', 2, 1, 1.0, 1.0),
('cat', 2, 3, 1.0, 1.0),
('cat', 2, 4, 0.5, 0.5),
('dan', 3, 1, 1.0, 1.0),
('dan', 3, 4, 1.0, 1.0),
('dan', 3, 0, 0.5, 0.5),
('eve', 4, 3, 1.0, 1.0),
('fay', 5, 4, 1.0, 1.0),
('gus', 6, 2, 1.0, 1.0),
('gus', 6, 4, 0.5, 0.5)
) as stored(user_id, user_key, source_key, amount, fade);

create table `format_2`.`ssnm_20270110_071029_303ba7735_similar_items` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(similar_item_id as string) as similar_item_id, cast(rank as int) as rank, cast(similarity as double) as similarity, cast(support as bigint) as support from (values
('tea', 'cup', 1, 0.408248290463863, 3),
('cup', 'tea', 1, 0.408248290463863, 3),
('jam', 'tea', 1, 0.3333333333333333, 2),
('mug', 'tea', 1, 0.37079081189859825, 2),
('pot', 'tea', 1, 0.2721655269759087, 2)
) as stored(item_id, similar_item_id, rank, similarity, support);

create table `format_2`.`ssnm_20270110_071029_303ba7735_weights` using `parquet` comment 'Managed by ssnm-sql' as
select cast(source_key as int) as source_key, cast(item_key as int) as item_key, cast(weight as double) as weight from (values
(4, 0, 0.03265571366112774),
(4, 1, 0.025935639383913738),
(4, 2, 0.02658497533504682),
(4, 3, 0.020384351227060244),
(0, 4, 0.03857182464405417),
(1, 4, 0.03494897607683898),
(2, 4, 0.017470386514835234),
(3, 4, 0.00858248908396891)
) as stored(source_key, item_key, weight);

create table `format_2`.`ssnm_20270110_071116_8354018d5_item_statistics` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(popularity as bigint) as popularity, cast(bias as double) as bias, cast(key as int) as key, cast(demand as double) as demand, cast(trend as double) as trend, cast(is_showable as boolean) as is_showable from (values
('cup', 3, NULL, 0, 2.344041682731822, 0.971896365402885, TRUE),
('jam', 2, NULL, 1, 1.7676964855108843, 1.0218577748195856, FALSE),
('mug', 2, NULL, 2, 1.8619728212469777, 1.0420639701900751, TRUE),
('pot', 3, NULL, 3, 2.5943771564133074, 1.017423730540889, TRUE),
('tea', 6, NULL, 4, 4.75762666878457, 0.9700497558864719, TRUE)
) as stored(item_id, popularity, bias, key, demand, trend, is_showable);

create table `format_2`.`ssnm_20270110_071116_8354018d5_recommendations` using `parquet` comment 'Managed by ssnm-sql' as
select cast(user_id as string) as user_id, cast(item_id as string) as item_id, cast(rank as int) as rank, cast(score as double) as score, cast(because_item_id as string) as because_item_id, cast(source as string) as source from (values
('eve', 'cup', 2, 0.0, NULL, 'backfill'),
('eve', 'mug', 3, 0.0, NULL, 'backfill'),
('eve', 'tea', 1, 0.00832544144080235, 'pot', 'personal'),
('fay', 'cup', 1, 0.03173796941688739, 'tea', 'personal'),
('gus', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('ann', 'mug', 1, 0.00923441498168137, 'tea', 'personal'),
('cat', 'mug', 2, 0.013851622472522055, 'tea', 'personal'),
('dan', 'mug', 1, 0.02770324494504411, 'tea', 'personal'),
('cat', 'cup', 1, 0.015868984708443695, 'tea', 'personal'),
('fay', 'mug', 2, 0.02770324494504411, 'tea', 'personal'),
('bob', 'pot', 1, 0.006913174223363795, 'tea', 'personal'),
('dan', 'pot', 2, 0.020739522670091385, 'tea', 'personal'),
('fay', 'pot', 3, 0.020739522670091385, 'tea', 'personal'),
('gus', 'pot', 2, 0.010369761335045692, 'tea', 'personal')
) as stored(user_id, item_id, rank, score, because_item_id, source);

create table `format_2`.`ssnm_20270110_071116_8354018d5_record` using `parquet` comment 'Managed by ssnm-sql' as
select cast(run_id as string) as run_id, cast(format_version as int) as format_version, cast(status as string) as status, cast(record as string) as record from (values
('20270110_071116_8354018d5', 1, 'succeeded', '{\n  "run_id": "20270110_071116_8354018d5",\n  "command": "run",\n  "status": "succeeded",\n  "started_at": "2027-01-10T07:11:16+00:00",\n  "finished_at": "2027-01-10T07:11:34+00:00",\n  "error": null,\n  "previous_run_id": "20270110_071029_303ba7735",\n  "compared_with": "20270110_071029_303ba7735",\n  "changed": {\n    "similar_items": 0.0,\n    "recommendations": 0.0\n  },\n  "accepted": [],\n  "settings": {\n    "engine": "spark",\n    "schema": "format_2",\n    "table_format": "parquet",\n    "input": "orders.csv",\n    "user_col": null,\n    "item_col": null,\n    "value_col": null,\n    "time_col": null,\n    "action_col": null,\n    "target_action": null,\n    "basket_col": null,\n    "binary": false,\n    "duplicates": null,\n    "where": null,\n    "since": null,\n    "until": null,\n    "delimiter": null,\n    "header": null,\n    "quotes": null,\n    "backslash_quotes": false,\n    "encoding": "utf-8",\n    "decimal": null,\n    "time_format": null,\n    "max_bad_share": 0.0,\n    "output": null,\n    "format": "parquet",\n    "keep_runs": 5,\n    "keep_days": 30.0,\n    "dead_after_hours": 48.0,\n    "max_drop": 0.5,\n    "accept_drop": false,\n    "measure": "damped_cosine",\n    "param": {},\n    "measures_dir": null,\n    "plan": "auto",\n    "blocks": null,\n    "broadcast_limit_mb": null,\n    "based_on": "items",\n    "interaction_cut": 600,\n    "seed": 0,\n    "min_user_interactions": 1,\n    "min_support": 2,\n    "window": null,\n    "shrinkage": 0.0,\n    "threshold": null,\n    "top_k": 100,\n    "ridge": 8.0,\n    "overlap": 2.0,\n    "keep_self": false,\n    "num_users": null,\n    "baseline_rounds": 3,\n    "max_pairs": 1000000000000.0,\n    "scoring": "learned",\n    "neighbors_of": null,\n    "recency": null,\n    "trend": "auto",\n    "max_history": 50000,\n    "half_life": null,\n    "top_n": 10,\n    "users": null,\n    "items": "items.csv",\n    "items_where": "in_stock = \'true\'",\n    "max_per": null,\n    "fallback_by": null,\n    "exclude": null,\n    "allow_seen": false,\n    "only_seen": false,\n    "backfill": "popular"\n  },\n  "measure": {\n    "name": "damped_cosine",\n    "parameters": {\n      "user_damping": 0.5,\n      "item_damping": 0.5,\n      "neighbor_damping": 0.5\n    },\n    "text": "-- Cosine on presence that discounts heavy users and, adjustably, popular items.\\nselect\\n    pow(count(*) over per_user, -{{ param(\\"user_damping\\", 0.5) }} / 2) as preprocess,\\n    count(*) as norm,\\n    pow(norm_i, {{ param(\\"item_damping\\", 0.5) }}) as size_i,\\n    pow(norm_j, {{ param(\\"neighbor_damping\\", 0.5) }}) as size_j,\\n    dot / (size_i * size_j) as similarity\\n"\n  },\n  "columns": {\n    "user": "user_id",\n    "item": "item_id",\n    "value": "rating",\n    "time": "timestamp"\n  },\n  "counts": {\n    "rows_read": 16,\n    "rows_dropped": 0,\n    "dropped_no_user": 0,\n    "dropped_no_item": 0,\n    "dropped_no_action": 0,\n    "dropped_no_value": 0,\n    "dropped_no_time": 0,\n    "dropped_before_since": 0,\n    "dropped_after_until": 0,\n    "dropped_bad_value": 0,\n    "dropped_bad_time": 0,\n    "dropped_stray_time": 0,\n    "dropped_malformed": 0,\n    "dropped_long_id": 0,\n    "dropped_rounded_id": 0,\n    "dropped_bad_encoding": 0,\n    "rows_kept": 16,\n    "zero_values": 0,\n    "negative_values": 0,\n    "guest_rows": 0,\n    "rows_without_time": 0,\n    "oldest_time": 1709251200,\n    "newest_time": 1709856000,\n    "notes": {\n      "such as": "user \'ann\', item \'cup\'"\n    },\n    "rows_merged": 0,\n    "interactions": 16,\n    "interactions_not_positive": 0,\n    "users": 7,\n    "items": 5,\n    "histories_too_short": 0,\n    "histories_cut": 0,\n    "rows_cut": 0,\n    "pairs": 42,\n    "similarity_plan": "plain",\n    "similarity_blocks": 1,\n    "similarity_plan_reason": "the pairs are few",\n    "items_with_neighbors": 5,\n    "neighbors": 7,\n    "neighbors_on_one_user": 0,\n    "undefined_scores": 0,\n    "emptied_by_cut": 0,\n    "trend_days": 14.0,\n    "showable_listed": 5,\n    "showable_matched": 5,\n    "showable_shown": 4,\n    "recommendation_plan": "plain",\n    "recommendation_blocks": 1,\n    "recommendation_plan_reason": "the pairs are few",\n    "recommendations": 14,\n    "backfilled": 2,\n    "users_with_personal": 7,\n    "users_covered": 7\n  },\n  "mean_value": null,\n  "step_seconds": {\n    "prepare": 0.987,\n    "read": 1.685,\n    "merge": 1.365,\n    "rules": 1.774,\n    "cut": 0.243,\n    "similarities": 3.02,\n    "weights": 1.003,\n    "store neighbours": 1.134,\n    "recommendations": 3.967,\n    "audit": 2.055\n  },\n  "outputs": {\n    "similar_items": "format_2.similar_items",\n    "recommendations": "format_2.recommendations"\n  },\n  "files": {},\n  "format_version": 1\n}')
) as stored(run_id, format_version, status, record);

create table `format_2`.`ssnm_20270110_071116_8354018d5_seeds` using `parquet` comment 'Managed by ssnm-sql' as
select cast(user_id as string) as user_id, cast(user_key as int) as user_key, cast(source_key as int) as source_key, cast(amount as double) as amount, cast(fade as double) as fade from (values
('ann', 0, 3, 1.0, 1.0),
('ann', 0, 0, 0.5, 0.5),
('ann', 0, 4, 0.3333333333333333, 0.3333333333333333),
('bob', 1, 2, 1.0, 1.0),
('bob', 1, 0, 0.5, 0.5),
('bob', 1, 4, 0.3333333333333333, 0.3333333333333333),
('cat', 2, 1, 1.0, 1.0),
('cat', 2, 3, 1.0, 1.0),
('cat', 2, 4, 0.5, 0.5),
('dan', 3, 1, 1.0, 1.0),
('dan', 3, 4, 1.0, 1.0),
('dan', 3, 0, 0.5, 0.5),
('eve', 4, 3, 1.0, 1.0),
('fay', 5, 4, 1.0, 1.0),
('gus', 6, 2, 1.0, 1.0),
('gus', 6, 4, 0.5, 0.5)
) as stored(user_id, user_key, source_key, amount, fade);

create table `format_2`.`ssnm_20270110_071116_8354018d5_similar_items` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(similar_item_id as string) as similar_item_id, cast(rank as int) as rank, cast(similarity as double) as similarity, cast(support as bigint) as support from (values
('tea', 'cup', 1, 0.408248290463863, 3),
('tea', 'mug', 2, 0.37079081189859825, 2),
('tea', 'pot', 3, 0.2721655269759087, 2),
('cup', 'tea', 1, 0.408248290463863, 3),
('jam', 'tea', 1, 0.3333333333333333, 2),
('mug', 'tea', 1, 0.37079081189859825, 2),
('pot', 'tea', 1, 0.2721655269759087, 2)
) as stored(item_id, similar_item_id, rank, similarity, support);

create table `format_2`.`ssnm_20270110_071116_8354018d5_weights` using `parquet` comment 'Managed by ssnm-sql' as
select cast(source_key as int) as source_key, cast(item_key as int) as item_key, cast(weight as double) as weight from (values
(4, 0, 0.03265571366112774),
(4, 1, 0.025935639383913738),
(4, 2, 0.02658497533504682),
(4, 3, 0.020384351227060244),
(0, 4, 0.03857182464405417),
(1, 4, 0.03494897607683898),
(2, 4, 0.017470386514835234),
(3, 4, 0.00858248908396891)
) as stored(source_key, item_key, weight);

create table `format_2`.`ssnm_20270110_071136_09622c734_fresh_recommendations` using `parquet` comment 'Managed by ssnm-sql' as
select cast(user_id as string) as user_id, cast(item_id as string) as item_id, cast(rank as int) as rank, cast(score as double) as score, cast(because_item_id as string) as because_item_id from (values
('eve', 'tea', 1, 0.00832544144080235, 'pot'),
('cat', 'cup', 1, 0.015868984708443695, 'tea'),
('fay', 'cup', 1, 0.03173796941688739, 'tea'),
('gus', 'cup', 1, 0.015868984708443695, 'tea'),
('ann', 'mug', 1, 0.00923441498168137, 'tea'),
('cat', 'mug', 2, 0.013851622472522055, 'tea'),
('dan', 'mug', 1, 0.02770324494504411, 'tea'),
('fay', 'mug', 2, 0.02770324494504411, 'tea'),
('bob', 'pot', 1, 0.006913174223363795, 'tea'),
('dan', 'pot', 2, 0.020739522670091385, 'tea'),
('fay', 'pot', 3, 0.020739522670091385, 'tea'),
('gus', 'pot', 2, 0.010369761335045692, 'tea')
) as stored(user_id, item_id, rank, score, because_item_id);

create table `format_2`.`ssnm_20270110_071136_09622c734_record` using `parquet` comment 'Managed by ssnm-sql' as
select cast(run_id as string) as run_id, cast(format_version as int) as format_version, cast(status as string) as status, cast(record as string) as record from (values
('20270110_071136_09622c734', 1, 'succeeded', '{\n  "run_id": "20270110_071136_09622c734",\n  "command": "recommend",\n  "status": "succeeded",\n  "started_at": "2027-01-10T07:11:36+00:00",\n  "finished_at": "2027-01-10T07:11:45+00:00",\n  "error": null,\n  "previous_run_id": null,\n  "compared_with": null,\n  "changed": {},\n  "accepted": [],\n  "settings": {\n    "engine": "spark",\n    "schema": "format_2",\n    "table_format": "parquet",\n    "input": "orders.csv",\n    "user_col": null,\n    "item_col": null,\n    "value_col": null,\n    "time_col": null,\n    "action_col": null,\n    "target_action": null,\n    "basket_col": null,\n    "binary": false,\n    "duplicates": null,\n    "where": null,\n    "since": null,\n    "until": null,\n    "delimiter": null,\n    "header": null,\n    "quotes": null,\n    "backslash_quotes": false,\n    "encoding": "utf-8",\n    "decimal": null,\n    "time_format": null,\n    "max_bad_share": 0.0,\n    "output": null,\n    "format": "parquet",\n    "keep_runs": 5,\n    "keep_days": 30.0,\n    "dead_after_hours": 48.0,\n    "max_drop": 0.5,\n    "accept_drop": false,\n    "model": null,\n    "scoring": "learned",\n    "neighbors_of": null,\n    "recency": null,\n    "trend": "auto",\n    "max_history": 50000,\n    "half_life": null,\n    "top_n": 10,\n    "users": null,\n    "items": null,\n    "items_where": null,\n    "max_per": null,\n    "fallback_by": null,\n    "exclude": null,\n    "allow_seen": false,\n    "only_seen": false,\n    "backfill": "none",\n    "plan": "auto",\n    "blocks": null,\n    "broadcast_limit_mb": null,\n    "model_run_id": "20270110_071116_8354018d5"\n  },\n  "measure": {\n    "name": "damped_cosine",\n    "parameters": {\n      "user_damping": 0.5,\n      "item_damping": 0.5,\n      "neighbor_damping": 0.5\n    },\n    "text": "-- Cosine on presence that discounts heavy users and, adjustably, popular items.\\nselect\\n    pow(count(*) over per_user, -{{ param(\\"user_damping\\", 0.5) }} / 2) as preprocess,\\n    count(*) as norm,\\n    pow(norm_i, {{ param(\\"item_damping\\", 0.5) }}) as size_i,\\n    pow(norm_j, {{ param(\\"neighbor_damping\\", 0.5) }}) as size_j,\\n    dot / (size_i * size_j) as similarity\\n"\n  },\n  "columns": {\n    "user": "user_id",\n    "item": "item_id",\n    "value": "rating",\n    "time": "timestamp"\n  },\n  "counts": {\n    "rows_read": 16,\n    "rows_dropped": 0,\n    "dropped_no_user": 0,\n    "dropped_no_item": 0,\n    "dropped_no_action": 0,\n    "dropped_no_value": 0,\n    "dropped_no_time": 0,\n    "dropped_before_since": 0,\n    "dropped_after_until": 0,\n    "dropped_bad_value": 0,\n    "dropped_bad_time": 0,\n    "dropped_stray_time": 0,\n    "dropped_malformed": 0,\n    "dropped_long_id": 0,\n    "dropped_rounded_id": 0,\n    "dropped_bad_encoding": 0,\n    "rows_kept": 16,\n    "zero_values": 0,\n    "negative_values": 0,\n    "guest_rows": 0,\n    "rows_without_time": 0,\n    "oldest_time": 1709251200,\n    "newest_time": 1709856000,\n    "notes": {\n      "such as": "user \'ann\', item \'cup\'"\n    },\n    "rows_merged": 0,\n    "interactions": 16,\n    "interactions_not_positive": 0,\n    "users": 7,\n    "items": 5,\n    "trend_days": 14.0,\n    "showable_as_in_run": "items.csv",\n    "recommendation_plan": "plain",\n    "recommendation_blocks": 1,\n    "recommendation_plan_reason": "the pairs are few",\n    "recommendations": 12,\n    "users_covered": 7\n  },\n  "mean_value": null,\n  "step_seconds": {\n    "prepare": 0.464,\n    "read": 2.033,\n    "merge": 2.575,\n    "recommendations": 2.451,\n    "audit": 0.625\n  },\n  "outputs": {\n    "fresh_recommendations": "format_2.fresh_recommendations"\n  },\n  "files": {},\n  "format_version": 1\n}')
) as stored(run_id, format_version, status, record);

create view `format_2`.`fresh_recommendations` comment 'Managed by ssnm-sql' as select *, '20270110_071136_09622c734' as run_id from `format_2`.`ssnm_20270110_071136_09622c734_fresh_recommendations`;

create view `format_2`.`recommendations` comment 'Managed by ssnm-sql' as select *, '20270110_071029_303ba7735' as run_id from `format_2`.`ssnm_20270110_071029_303ba7735_recommendations`;

alter view `format_2`.`recommendations` as select *, '20270110_071116_8354018d5' as run_id from `format_2`.`ssnm_20270110_071116_8354018d5_recommendations`;

create view `format_2`.`similar_items` comment 'Managed by ssnm-sql' as select *, '20270110_071029_303ba7735' as run_id from `format_2`.`ssnm_20270110_071029_303ba7735_similar_items`;

alter view `format_2`.`similar_items` as select *, '20270110_071116_8354018d5' as run_id from `format_2`.`ssnm_20270110_071116_8354018d5_similar_items`;

create view `format_2`.`ssnm_published_recommend` comment 'Managed by ssnm-sql' as select '20270110_071136_09622c734' as run_id;

create view `format_2`.`ssnm_published_run` comment 'Managed by ssnm-sql' as select '20270110_071029_303ba7735' as run_id;

alter view `format_2`.`ssnm_published_run` as select '20270110_071116_8354018d5' as run_id;
