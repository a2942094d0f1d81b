-- One row: a run's record.
-- Inputs: none
-- Parameters: record
select
    {{ record.run_id }} as run_id,
    {{ record.format_version }} as format_version,
    {{ record.status }} as status,
    {{ record.to_json() }} as record
