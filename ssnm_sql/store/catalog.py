"""The runs stored in a schema, and the views that publish one of them.

The objects of a run are named ssnm_<run id>_<name>. One pointer view per command holds the published run id.
Redefining the pointer is the commit, and the public views are then updated to match it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from ssnm_sql.engines.base import Engine
from ssnm_sql.errors import EngineError, InputError
from ssnm_sql.retry import retry_call
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.results import PUBLIC_RESULTS, RECORD_TABLE

T = TypeVar("T")

RUN_OBJECT = re.compile(r"ssnm_(\d{8}_\d{6}_\d{3}[0-9a-f]{6})_(\w+)")
# The marker view that exists while a run is in progress.
RUNNING_MARKER = "running"
RETRY_SECONDS = (0.1, 0.5, 2)
RECORDS_PER_QUERY = 50


def get_object_name(run_id: str, name: str) -> str:
    """Return the name of the table or view `name` of the run `run_id`."""
    return f"ssnm_{run_id}_{name}"


def get_pointer_name(command: str) -> str:
    """Return the name of the view that holds the published run id of `command`."""
    return f"ssnm_published_{command}"


def _retry_on_conflict(action: Callable[[], T]) -> T:
    """Call `action` with retries, since another run may create or drop an object after it was listed."""
    return retry_call(action, retry_on=EngineError, delays=RETRY_SECONDS)


class RunCatalog:
    """Read and publish the runs in the schema of `engine`."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def list_objects_by_run(self) -> dict[str, set[str]]:
        """Return the names of the stored objects, without their prefix, by run id."""
        names_by_run = defaultdict(set)
        for name in self.engine.list_stored_names():
            if match := RUN_OBJECT.fullmatch(name):
                names_by_run[match[1]].add(match[2])
        return names_by_run

    def _format_name(self, name: str) -> str:
        return self.engine.format_table_name(self.engine.qualify_name(name))

    def fetch_first_row(self, name: str) -> dict[str, str]:
        """Return the first row of the table or view `name`, or an empty dictionary."""
        return next(iter(self.engine.execute_statement(f"select * from {self._format_name(name)} limit 1")), {})

    def list_records(self, run_id: str | None = None) -> list[RunRecord]:
        """Return all records, newest first, or only that of `run_id`."""

        def read_records() -> list[RunRecord]:
            selects = [
                f"select record from {self._format_name(get_object_name(stored_id, RECORD_TABLE))}"
                for stored_id, names in self.list_objects_by_run().items()
                if RECORD_TABLE in names and run_id in (None, stored_id)
            ]
            records = []
            for start in range(0, len(selects), RECORDS_PER_QUERY):
                rows = self.engine.execute_statement("\nunion all\n".join(selects[start : start + RECORDS_PER_QUERY]))
                records += [RunRecord.from_json(row["record"]) for row in rows]
            return records

        return sorted(_retry_on_conflict(read_records), key=lambda record: record.run_id, reverse=True)

    def get_published_id(self, command: str) -> str | None:
        """Return the id of the published run of `command`, if any."""
        pointer = get_pointer_name(command)
        return self.fetch_first_row(pointer).get("run_id") if pointer in self.engine.list_stored_names() else None

    def get_published_record(self, command: str) -> RunRecord | None:
        """Return the record of the published run of `command`, if any."""
        run_id = self.get_published_id(command)
        return next(iter(self.list_records(run_id)), None) if run_id else None

    def list_visible_run_ids(self) -> set[str]:
        """Return the runs that the public views read, which can be unpublished during a switch."""
        views = self.engine.list_stored_names() & {view for views in PUBLIC_RESULTS.values() for view in views}
        definitions = self.engine.get_managed_definitions(views).values()
        return {match[1] for definition in definitions for match in RUN_OBJECT.finditer(definition)}

    def reject_external_objects(self, names: Iterable[str]) -> None:
        """Raise InputError if one of `names` exists and is not managed by ssnm-sql."""
        existing_names = self.engine.list_stored_names() & set(names)
        if external_names := existing_names - self.engine.get_managed_definitions(existing_names).keys():
            raise InputError(
                f"{self.engine.connection.schema}.{min(external_names)} exists and was not made by ssnm-sql, "
                "so it will not be replaced. Rename it, or choose another --schema."
            )

    def require_alter_permission(self, view_names: Iterable[str]) -> None:
        """Raise InputError if one of `view_names` exists and the current principal may not redefine it."""
        self.engine.check_alter_permission(sorted(self.engine.list_stored_names() & set(view_names)))

    def require_views(self, name: str) -> None:
        """Raise InputError unless a probe view called `name` can be created, listed, altered and dropped."""
        engine, operation = self.engine, "create"
        try:
            engine.set_view(name, None, {"probe": "created"}, exists=False)
            try:
                operation = "list"
                if name not in engine.list_stored_names():
                    raise EngineError("Neither SHOW TABLES nor SHOW VIEWS lists the view.")
                operation = "alter"
                engine.set_view(name, None, {"probe": "altered"}, exists=True)
                if "altered" not in engine.get_managed_definitions([name]).get(name, ""):
                    raise EngineError("DESCRIBE does not return the view's text and comment.")
                operation = "drop"
            finally:
                engine.drop_object(engine.qualify_name(name), is_view=True)
        except EngineError as error:
            raise InputError(
                f"Results are published as views, and the catalog of --schema {engine.connection.schema} cannot "
                f"{operation} one: {error.reason.rstrip('.;')}. Set --schema to a catalog that supports views, such as "
                "a Hive metastore or an Iceberg catalog of type hive or rest, or write files with --output."
            ) from error

    def publish_run(self, command: str, run_id: str, replaced_id: str | None) -> None:
        """Publish the recorded run `run_id` of `command` instead of `replaced_id`, and verify the views."""
        _retry_on_conflict(lambda: self._point_view(get_pointer_name(command), None, run_id))

        def resolve_and_verify_views() -> None:
            # A concurrent run may have published since, in which case the views must show that run.
            published = self.resolve_views(command)
            if published is None or published == replaced_id != run_id:
                raise EngineError(f"Run {run_id} is not published: {get_pointer_name(command)} does not name it.")
            self._verify_views(command, published)

        _retry_on_conflict(resolve_and_verify_views)

    def _verify_views(self, command: str, run_id: str) -> None:
        names = self.engine.list_stored_names()
        if get_object_name(run_id, RECORD_TABLE) not in names:
            raise EngineError(f"Run {run_id} is not published: its tables were not found.")
        for view in (view for view in PUBLIC_RESULTS[command] if get_object_name(run_id, view) in names):
            visible_id = self.fetch_first_row(view).get("run_id")
            is_empty_result = visible_id is None and not self.fetch_first_row(get_object_name(run_id, view))
            if visible_id != run_id and not is_empty_result:
                raise EngineError(f"Run {run_id} is not published: the view {view} shows {visible_id or 'nothing'}.")

    def _point_view(self, view: str, table: str | None, run_id: str) -> None:
        self.engine.set_view(view, table, {"run_id": run_id}, exists=view in self.engine.list_stored_names())

    def resolve_views(self, command: str) -> str | None:
        """Point the public views of `command` at its published run, and return the id of that run."""
        # Every writer rereads the pointer afterward, so concurrent runs converge on the same run.
        while (run_id := _retry_on_conflict(lambda: self._update_views(command))) != self.get_published_id(command):
            pass
        return run_id

    def _update_views(self, command: str) -> str | None:
        run_id = self.get_published_id(command)
        names = self.engine.list_stored_names()
        if not run_id or get_object_name(run_id, RECORD_TABLE) not in names:
            return run_id
        for view in PUBLIC_RESULTS[command]:
            table = get_object_name(run_id, view)
            if view in names:
                definition = self.engine.get_managed_definitions([view]).get(view)
                if definition is None or table in definition:
                    continue
            if table in names:
                self.engine.set_view(view, table, {"run_id": run_id}, exists=view in names)
            elif view in names:
                self.engine.drop_object(self.engine.qualify_name(view), is_view=True)
        return run_id
