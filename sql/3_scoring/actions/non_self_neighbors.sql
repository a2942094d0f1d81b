-- One row per item and neighbor other than the item. profiles_with_self_keys.sql scores an item from its own events.
-- Inputs: neighbors
select * from {{ ref("neighbors") }} where item_key <> neighbor_key
