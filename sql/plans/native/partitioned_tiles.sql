-- One row per row of a tile, in that tile's task. This is the native plan's only shuffle before the join.
-- Inputs: tile_rows
-- Parameters: grid
select /*+ repartition({{ grid.tile_count }}, tile) */ * from {{ ref("tile_rows") }}
