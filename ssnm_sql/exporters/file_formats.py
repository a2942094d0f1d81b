"""The contents of an exported file in each --format."""

from ssnm_sql.exporters.results import ExportedResult
from ssnm_sql.templating.query import Query
from ssnm_sql.templating.relations import select_columns

# The engines' name for each --format, which is also the file extension.
ENGINE_FORMATS = {"jsonl": "lines", "csv": "csv", "parquet": "parquet"}


def render_file_query(result: ExportedResult, file_format: str) -> str:
    """Return the SQL whose rows are written to the file of `result` in `file_format`."""
    if file_format == "jsonl":
        query = select_columns(result.build_json_lists(), "content")
    else:
        columns = result.columns if file_format == "csv" else []
        query = Query("exported", result=result.table, table=result.name, columns=columns)
    return result.workspace.render_query(query)
