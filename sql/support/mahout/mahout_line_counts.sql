-- One row: the number of lines, the number that could not be parsed, and one of those.
-- Inputs: parsed_lines (preference_lines, element_lines or row_lines)
select
    count(*) as line_count,
    count(invalid_line) as invalid_line_count,
    -- Spark keeps undecodable bytes until a regular expression is applied, and a Connect client fails on them.
    regexp_replace(min(invalid_line), '\\x{fffd}', {{ "\ufffd" | literal }}) as invalid_line_example
from {{ ref("parsed_lines") }}
