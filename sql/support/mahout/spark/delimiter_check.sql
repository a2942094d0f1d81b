-- One row: whether a regular expression matches the empty string. The engine raises an error if it is invalid.
-- Inputs: none
-- Parameters: delimiter
select '' rlike {{ delimiter }} as matches_empty_string
