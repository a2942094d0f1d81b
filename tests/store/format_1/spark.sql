create table `format_1`.`ssnm_20270104_161251_117dd5f92_item_statistics` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(popularity as bigint) as popularity, cast(bias as double) as bias from (values
('=jam', 2, NULL),
('cup', 3, NULL),
('pot', 3, NULL),
('tea', 4, NULL)
) as stored(item_id, popularity, bias);

create table `format_1`.`ssnm_20270104_161251_117dd5f92_recommendations` using `parquet` comment 'Managed by ssnm-sql' as
select cast(user_id as string) as user_id, cast(item_id as string) as item_id, cast(rank as int) as rank, cast(score as double) as score, cast(because_item_id as string) as because_item_id from (values
('ann', '=jam', 1, 2.3729632740824185, 'tea'),
('bob', '=jam', 1, 1.80720467262397, 'tea'),
('bob', 'pot', 2, 1.4457637380991761, 'tea'),
('cat', 'cup', 1, 2.286196399406939, 'tea'),
('dan', 'pot', 1, 1.446240625180289, '=jam'),
('eve', 'tea', 1, 0.9287712379549449, 'pot'),
('eve', '=jam', 2, 0.5804820237218405, 'pot'),
('eve', 'cup', 3, 0.46438561897747244, 'pot')
) as stored(user_id, item_id, rank, score, because_item_id);

create table `format_1`.`ssnm_20270104_161251_117dd5f92_record` using `parquet` comment 'Managed by ssnm-sql' as
select cast(run_id as string) as run_id, cast(format_version as int) as format_version, cast(status as string) as status, cast(record as string) as record from (values
('20270104_161251_117dd5f92', 1, 'succeeded', '{\n  "run_id": "20270104_161251_117dd5f92",\n  "command": "run",\n  "status": "succeeded",\n  "started_at": "2027-01-04T16:12:51+00:00",\n  "finished_at": "2027-01-04T16:13:29+00:00",\n  "error": null,\n  "previous_run_id": null,\n  "settings": {\n    "input": "orders.csv",\n    "user_col": null,\n    "item_col": null,\n    "value_col": null,\n    "time_col": null,\n    "binary": false,\n    "duplicates": "max",\n    "where": null,\n    "since": null,\n    "until": null,\n    "delimiter": null,\n    "header": null,\n    "quotes": null,\n    "encoding": "utf-8",\n    "decimal": null,\n    "time_format": null,\n    "max_bad_share": 0.0,\n    "plan": "auto",\n    "blocks": null,\n    "broadcast_limit_mb": null,\n    "measure": "jaccard",\n    "param": {},\n    "measures_dir": null,\n    "based_on": "items",\n    "interaction_cut": 600,\n    "seed": 0,\n    "min_user_interactions": 1,\n    "min_support": 1,\n    "shrinkage": 0.0,\n    "threshold": null,\n    "top_k": 100,\n    "keep_self": false,\n    "num_users": null,\n    "baseline_rounds": 3,\n    "max_pairs": 1000000000000.0,\n    "top_n": 10,\n    "scoring": "sum",\n    "neighbors_of": null,\n    "max_history": 50000,\n    "half_life": null,\n    "users": null,\n    "items": null,\n    "exclude": null,\n    "allow_seen": false,\n    "backfill": "none",\n    "output": null,\n    "format": "parquet",\n    "table_format": "parquet",\n    "keep_runs": 5,\n    "keep_days": 30.0,\n    "dead_after_hours": 48.0,\n    "engine": "spark",\n    "schema": "format_1",\n    "max_drop": 0.5,\n    "accept_drop": false\n  },\n  "measure": {\n    "name": "jaccard",\n    "parameters": {},\n    "text": "-- Shared users as a fraction of the users of either item (Jaccard, Tanimoto).\\nselect\\n    1 as preprocess,\\n    count(*) as norm,\\n    norm_i + norm_j - dot as either,\\n    dot / either as similarity,\\n    least(norm_i, norm_j) / greatest(norm_i, norm_j) as upper_bound\\n"\n  },\n  "columns": {\n    "user": "user_id",\n    "item": "item_id",\n    "value": "rating",\n    "time": "timestamp"\n  },\n  "counts": {\n    "rows_read": 12,\n    "rows_dropped": 0,\n    "dropped_no_user": 0,\n    "dropped_no_item": 0,\n    "dropped_no_value": 0,\n    "dropped_no_time": 0,\n    "dropped_before_since": 0,\n    "dropped_after_until": 0,\n    "dropped_bad_value": 0,\n    "dropped_bad_time": 0,\n    "dropped_malformed": 0,\n    "dropped_bad_encoding": 0,\n    "rows_kept": 12,\n    "zero_values": 0,\n    "negative_values": 0,\n    "rows_without_time": 0,\n    "oldest_time": 1709251200,\n    "newest_time": 1709769600,\n    "rows_merged": 0,\n    "interactions": 12,\n    "interactions_not_positive": 0,\n    "users": 5,\n    "items": 4,\n    "histories_too_short": 0,\n    "histories_cut": 0,\n    "rows_cut": 0,\n    "pairs": 32,\n    "similarity_plan": "broadcast",\n    "similarity_blocks": 1,\n    "items_with_neighbors": 4,\n    "neighbors": 12,\n    "neighbors_on_one_user": 6,\n    "undefined_scores": 0,\n    "emptied_by_cut": 0,\n    "recommendation_plan": "broadcast",\n    "recommendation_blocks": 1,\n    "recommendations": 8,\n    "users_covered": 5\n  },\n  "mean_value": null,\n  "step_seconds": {\n    "prepare": 3.59,\n    "read": 11.627,\n    "merge": 9.512,\n    "cut": 1.076,\n    "similarities": 7.564,\n    "store neighbours": 2.41,\n    "recommendations": 1.473,\n    "audit": 1.363\n  },\n  "outputs": {\n    "similar_items": "format_1.similar_items",\n    "recommendations": "format_1.recommendations"\n  },\n  "files": {},\n  "format_version": 1\n}')
) as stored(run_id, format_version, status, record);

create table `format_1`.`ssnm_20270104_161251_117dd5f92_similar_items` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(similar_item_id as string) as similar_item_id, cast(rank as int) as rank, cast(similarity as double) as similarity, cast(support as bigint) as support from (values
('=jam', 'tea', 1, 0.5, 2),
('=jam', 'cup', 2, 0.25, 1),
('=jam', 'pot', 3, 0.25, 1),
('cup', 'tea', 1, 0.75, 3),
('cup', '=jam', 2, 0.25, 1),
('cup', 'pot', 3, 0.2, 1),
('pot', 'tea', 1, 0.4, 2),
('pot', '=jam', 2, 0.25, 1),
('pot', 'cup', 3, 0.2, 1),
('tea', 'cup', 1, 0.75, 3),
('tea', '=jam', 2, 0.5, 2),
('tea', 'pot', 3, 0.4, 2)
) as stored(item_id, similar_item_id, rank, similarity, support);

create table `format_1`.`ssnm_20270104_161330_40767125f_item_statistics` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(popularity as bigint) as popularity, cast(bias as double) as bias from (values
('=jam', 2, NULL),
('cup', 3, NULL),
('pot', 3, NULL),
('tea', 4, NULL)
) as stored(item_id, popularity, bias);

create table `format_1`.`ssnm_20270104_161330_40767125f_recommendations` using `parquet` comment 'Managed by ssnm-sql' as
select cast(user_id as string) as user_id, cast(item_id as string) as item_id, cast(rank as int) as rank, cast(score as double) as score, cast(because_item_id as string) as because_item_id from (values
('ann', '=jam', 1, 2.426490887470701, 'pot'),
('bob', 'pot', 1, 1.8307796906433227, 'tea'),
('bob', '=jam', 2, 1.551442426610961, 'cup'),
('cat', 'cup', 1, 2.8107295557398184, 'tea'),
('dan', 'pot', 1, 2.1431314503462424, '=jam'),
('eve', 'tea', 1, 1.2103886904702454, 'pot'),
('eve', '=jam', 2, 1.02565625181789, 'pot'),
('eve', 'cup', 3, 0.5572627427729668, 'pot')
) as stored(user_id, item_id, rank, score, because_item_id);

create table `format_1`.`ssnm_20270104_161330_40767125f_record` using `parquet` comment 'Managed by ssnm-sql' as
select cast(run_id as string) as run_id, cast(format_version as int) as format_version, cast(status as string) as status, cast(record as string) as record from (values
('20270104_161330_40767125f', 1, 'succeeded', '{\n  "run_id": "20270104_161330_40767125f",\n  "command": "run",\n  "status": "succeeded",\n  "started_at": "2027-01-04T16:13:30+00:00",\n  "finished_at": "2027-01-04T16:13:39+00:00",\n  "error": null,\n  "previous_run_id": "20270104_161251_117dd5f92",\n  "settings": {\n    "input": "orders.csv",\n    "user_col": null,\n    "item_col": null,\n    "value_col": null,\n    "time_col": null,\n    "binary": false,\n    "duplicates": "max",\n    "where": null,\n    "since": null,\n    "until": null,\n    "delimiter": null,\n    "header": null,\n    "quotes": null,\n    "encoding": "utf-8",\n    "decimal": null,\n    "time_format": null,\n    "max_bad_share": 0.0,\n    "plan": "auto",\n    "blocks": null,\n    "broadcast_limit_mb": null,\n    "measure": "cosine",\n    "param": {},\n    "measures_dir": null,\n    "based_on": "items",\n    "interaction_cut": 600,\n    "seed": 0,\n    "min_user_interactions": 1,\n    "min_support": 1,\n    "shrinkage": 0.0,\n    "threshold": null,\n    "top_k": 100,\n    "keep_self": false,\n    "num_users": null,\n    "baseline_rounds": 3,\n    "max_pairs": 1000000000000.0,\n    "top_n": 10,\n    "scoring": "sum",\n    "neighbors_of": null,\n    "max_history": 50000,\n    "half_life": null,\n    "users": null,\n    "items": null,\n    "exclude": null,\n    "allow_seen": false,\n    "backfill": "none",\n    "output": null,\n    "format": "parquet",\n    "table_format": "parquet",\n    "keep_runs": 5,\n    "keep_days": 30.0,\n    "dead_after_hours": 48.0,\n    "engine": "spark",\n    "schema": "format_1",\n    "max_drop": 0.5,\n    "accept_drop": false\n  },\n  "measure": {\n    "name": "cosine",\n    "parameters": {},\n    "text": "-- Cosine of the angle between two items\' vectors of values.\\nselect\\n    sqrt(sum(value * value)) as norm,\\n    dot / (norm_i * norm_j) as similarity\\n"\n  },\n  "columns": {\n    "user": "user_id",\n    "item": "item_id",\n    "value": "rating",\n    "time": "timestamp"\n  },\n  "counts": {\n    "rows_read": 12,\n    "rows_dropped": 0,\n    "dropped_no_user": 0,\n    "dropped_no_item": 0,\n    "dropped_no_value": 0,\n    "dropped_no_time": 0,\n    "dropped_before_since": 0,\n    "dropped_after_until": 0,\n    "dropped_bad_value": 0,\n    "dropped_bad_time": 0,\n    "dropped_malformed": 0,\n    "dropped_bad_encoding": 0,\n    "rows_kept": 12,\n    "zero_values": 0,\n    "negative_values": 0,\n    "rows_without_time": 0,\n    "oldest_time": 1709251200,\n    "newest_time": 1709769600,\n    "rows_merged": 0,\n    "interactions": 12,\n    "interactions_not_positive": 0,\n    "users": 5,\n    "items": 4,\n    "histories_too_short": 0,\n    "histories_cut": 0,\n    "rows_cut": 0,\n    "pairs": 32,\n    "similarity_plan": "broadcast",\n    "similarity_blocks": 1,\n    "items_with_neighbors": 4,\n    "neighbors": 12,\n    "neighbors_on_one_user": 6,\n    "undefined_scores": 0,\n    "emptied_by_cut": 0,\n    "recommendation_plan": "broadcast",\n    "recommendation_blocks": 1,\n    "recommendations": 8,\n    "users_covered": 5\n  },\n  "mean_value": null,\n  "step_seconds": {\n    "prepare": 0.374,\n    "read": 0.561,\n    "merge": 1.305,\n    "cut": 0.159,\n    "similarities": 1.255,\n    "store neighbours": 0.594,\n    "recommendations": 1.746,\n    "audit": 2.918\n  },\n  "outputs": {\n    "similar_items": "format_1.similar_items",\n    "recommendations": "format_1.recommendations"\n  },\n  "files": {},\n  "format_version": 1\n}')
) as stored(run_id, format_version, status, record);

create table `format_1`.`ssnm_20270104_161330_40767125f_similar_items` using `parquet` comment 'Managed by ssnm-sql' as
select cast(item_id as string) as item_id, cast(similar_item_id as string) as similar_item_id, cast(rank as int) as rank, cast(similarity as double) as similarity, cast(support as bigint) as support from (values
('=jam', 'pot', 1, 0.44172610429938614, 1),
('=jam', 'cup', 2, 0.3312945782245396, 1),
('=jam', 'tea', 3, 0.2993453443880276, 2),
('cup', 'tea', 1, 0.8966119804454215, 3),
('cup', '=jam', 2, 0.3312945782245396, 1),
('cup', 'pot', 3, 0.23999999999999996, 1),
('pot', 'tea', 1, 0.5212860351426869, 2),
('pot', '=jam', 2, 0.44172610429938614, 1),
('pot', 'cup', 3, 0.23999999999999996, 1),
('tea', 'cup', 1, 0.8966119804454215, 3),
('tea', 'pot', 2, 0.5212860351426869, 2),
('tea', '=jam', 3, 0.2993453443880276, 2)
) as stored(item_id, similar_item_id, rank, similarity, support);

create view `format_1`.`recommendations` comment 'Managed by ssnm-sql' as select *, '20270104_161251_117dd5f92' as run_id from `format_1`.`ssnm_20270104_161251_117dd5f92_recommendations`;

alter view `format_1`.`recommendations` as select *, '20270104_161330_40767125f' as run_id from `format_1`.`ssnm_20270104_161330_40767125f_recommendations`;

create view `format_1`.`similar_items` comment 'Managed by ssnm-sql' as select *, '20270104_161251_117dd5f92' as run_id from `format_1`.`ssnm_20270104_161251_117dd5f92_similar_items`;

alter view `format_1`.`similar_items` as select *, '20270104_161330_40767125f' as run_id from `format_1`.`ssnm_20270104_161330_40767125f_similar_items`;

create view `format_1`.`ssnm_published_run` comment 'Managed by ssnm-sql' as select '20270104_161251_117dd5f92' as run_id;

alter view `format_1`.`ssnm_published_run` as select '20270104_161330_40767125f' as run_id;
