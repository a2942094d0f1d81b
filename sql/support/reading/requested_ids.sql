-- One row per item whose name is requested.
-- Inputs: none
-- Parameters: item_ids
select explode(array({{ item_ids | listed }})) as id
