"""The destination of `render`."""

from sqlglot import exp

from ssnm_sql.store.catalog import get_object_name, get_pointer_name
from ssnm_sql.store.destination import Destination
from ssnm_sql.store.results import RECORD_TABLE
from ssnm_sql.templating.query import Query


class ScriptDestination(Destination):
    """Emit the statements that store and publish a result, without checks, recovery or pruning."""

    def _prepare(self) -> None:
        if not self.options.output:
            self.workspace.engine.open_schema(create=True)

    def _store_table(self, name: str, query: Query) -> exp.Table:
        if self.options.output:
            return self.workspace.materialize(query)
        table_name = get_object_name(self.record.run_id, name)
        return self.workspace.engine.create_stored_table(table_name, self.workspace.render_query(query))

    def publish(self) -> None:
        engine, record, options = self.workspace.engine, self.record, self.options
        with self.workspace.track_step("publish"):
            if options.output:
                for name in self.public_names:
                    query = self.workspace.render_query(Query("exported", result=self.tables[name], columns=[]))
                    engine.write_files(query, options.output.absolute() / f"{name}.{options.format}", options.format)
                return
            # No query has run, so the counts are zero. The audits of later runs skip such a record.
            self._finish_record()
            self.store(RECORD_TABLE, Query("run_record", record=record))
            engine.set_view(get_pointer_name(record.command), None, {"run_id": record.run_id}, exists=False)
            for name in self.public_names:
                engine.set_view(name, get_object_name(record.run_id, name), {"run_id": record.run_id}, exists=False)

    def _clean_up(self, error: BaseException | None) -> None:
        pass
