-- One row per row of a relation that the scoring query joins on one of its keys.
-- Inputs: none
-- Parameters: query
{{ query }}
