"""Exports to plain tables in the warehouse, for readers that cannot use its views."""

from collections.abc import Sequence
from contextlib import closing

from ssnm_sql.errors import InputError
from ssnm_sql.exporters.dropped_results import check_dropped_results
from ssnm_sql.exporters.results import EXPORTED_SCHEMAS, ExportedResult
from ssnm_sql.store.catalog import RunCatalog
from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import Query


def parse_table_option(table: str) -> tuple[Sequence[str], str]:
    """Split `table`, the value of --table, into the parts of its schema, if any, and the prefix of the table names."""
    *schema_parts, prefix = dialect.split_name(table, 3)
    prefix = prefix.lower()
    if not (prefix.isascii() and prefix.isidentifier()):
        raise InputError(f"--table {table} is invalid. Use letters, digits and _, and start the name with a letter.")
    if prefix in ("fresh", "cross") or prefix.startswith("ssnm_"):
        raise InputError(f"--table {table} uses the prefix '{prefix}', which is reserved. Choose another name.")
    return schema_parts, prefix


def export_to_tables(
    results: Sequence[ExportedResult], schema_parts: Sequence[str], prefix: str, *, accept_drop: bool
) -> dict[str, str]:
    """Write each of `results` to the table `prefix`_<result name>, and return the qualified names by result name.

    The tables are in the schema `schema_parts` or, if that is empty, in the run's schema. `accept_drop` allows a
    result to be empty or missing although the previous export has rows for it.
    """
    workspace = results[0].workspace
    table_names = {name: f"{prefix}_{name}" for name in EXPORTED_SCHEMAS}
    queries = {
        table_names[result.name]: workspace.render_query(Query("table_rows", result=result.table, run_id=result.run_id))
        for result in results
    }
    with workspace.track_step("tables"), closing(workspace.engine.share_session(schema_parts)) as engine:
        engine.open_schema(create=True)
        catalog = RunCatalog(engine)
        catalog.reject_external_objects(queries)
        managed_names = set(engine.get_managed_definitions(engine.list_stored_names() & set(table_names.values())))

        def has_previous_rows(result_name: str) -> bool:
            return table_names[result_name] in managed_names and bool(catalog.fetch_first_row(table_names[result_name]))

        check_dropped_results(has_previous_rows, results, accept_drop=accept_drop)
        engine.replace_tables(queries, sorted(managed_names - queries.keys()))
        return {result.name: f"{engine.connection.schema}.{table_names[result.name]}" for result in results}
