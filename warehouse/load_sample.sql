create schema if not exists shop;

create temporary view sample (user_id string, item_id string, rating int, `timestamp` bigint)
using csv options (path '${sample}', header true);

create table if not exists shop.orders (user_id string, item_id string, rating int, `timestamp` timestamp)
partitioned by (month string)
stored as parquet;

insert overwrite table shop.orders partition (month)
select user_id, item_id, rating, timestamp_seconds(`timestamp`), date_format(timestamp_seconds(`timestamp`), 'yyyy-MM')
from sample;
