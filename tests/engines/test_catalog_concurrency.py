"""Publishing, rollback and pruning while other processes use the same schema."""

import subprocess
import sys
import time

import pytest
from support.harness import SMALL

from ssnm_sql import EngineError, SsnmError
from ssnm_sql.config.operations import ConnectionOptions, PublishOptions
from ssnm_sql.engines.base import MANAGED_COMMENT, Engine
from ssnm_sql.engines.duckdb.engine import DuckDBEngine
from ssnm_sql.store import lock, pruning
from ssnm_sql.store.catalog import RunCatalog
from ssnm_sql.workspace import open_workspace


def publish_run(harness):
    return harness.run(SMALL).record.run_id


def get_visible_run_id(harness):
    return harness.call_api("show", user="u4").rows[0]["run_id"]


def list_run_ids(harness):
    return [run.run_id for run in harness.call_api("runs").runs]


@pytest.fixture
def catalog(duckdb_engine):
    with open_workspace(ConnectionOptions(session=duckdb_engine.session, schema=duckdb_engine.schema)) as workspace:
        yield RunCatalog(workspace.engine)


@pytest.fixture
def zero_lock_timeout(monkeypatch):
    monkeypatch.setattr("ssnm_sql.commands.rollback.LOCK_TIMEOUT_SECONDS", 0)


@pytest.mark.parametrize("view_name", ["ssnm_published_run", "recommendations"])
def test_publish_fails_if_view_is_not_updated(duckdb_engine, monkeypatch, view_name):
    publish_run(duckdb_engine)
    set_view = DuckDBEngine.set_view

    def set_other_views(self, name, *arguments, **options):
        if name != view_name:
            set_view(self, name, *arguments, **options)

    monkeypatch.setattr("ssnm_sql.store.catalog.RETRY_SECONDS", ())
    monkeypatch.setattr(DuckDBEngine, "set_view", set_other_views)
    with pytest.raises(EngineError, match=f"not published.*{view_name}"):
        publish_run(duckdb_engine)


def call_before_each_statement(monkeypatch, action):
    """Call `action` before each statement, except those that `action` executes itself."""
    execute_statement, is_in_action = Engine.execute_statement, False

    def execute_after_action(self, statement):
        nonlocal is_in_action
        if not is_in_action:
            is_in_action = True
            try:
                action()
            finally:
                is_in_action = False
        return execute_statement(self, statement)

    monkeypatch.setattr(Engine, "execute_statement", execute_after_action)


@pytest.mark.slow
@pytest.mark.parametrize("interrupted", ["prune", "rollback"])
def test_interleaved_rollback_and_pruning_stay_consistent(
    duckdb_engine, catalog, zero_lock_timeout, monkeypatch, interrupted
):
    """Run the other operation to completion before each statement of the `interrupted` one in turn."""
    outcomes, state = set(), {}

    def try_rollback():
        try:
            state["expected"] = duckdb_engine.call_api("rollback", state["oldest"]).run_id
        except SsnmError as error:
            assert "pruning" in str(error) or "no finished run" in str(error)

    def prune_runs():
        pruning.prune_runs(catalog, PublishOptions(keep_runs=1))

    outer_operation, inner_operation = (
        (prune_runs, try_rollback) if interrupted == "prune" else (try_rollback, prune_runs)
    )

    def count_statement():
        state["remaining"] -= 1
        if state["remaining"] == 0:
            inner_operation()

    publish_run(duckdb_engine)
    for statement_number in range(1, 99):
        while len(run_ids := list_run_ids(duckdb_engine)) < 3 or get_visible_run_id(duckdb_engine) != run_ids[0]:
            publish_run(duckdb_engine)
        state |= {"oldest": run_ids[-1], "expected": run_ids[0], "remaining": statement_number}
        with monkeypatch.context() as patch:
            call_before_each_statement(patch, count_statement)
            outer_operation()
        prune_runs()
        published_run_id = duckdb_engine.call_api("runs").published["run"]
        assert get_visible_run_id(duckdb_engine) == published_run_id == state["expected"]
        outcomes.add(state["expected"] == state["oldest"])
        if state["remaining"] > 0:
            break
    assert outcomes == {True, False}


def test_pruning_keeps_run_that_view_references(duckdb_engine, catalog):
    oldest, *_ = (publish_run(duckdb_engine) for _ in range(3))
    catalog.engine.set_view("recommendations", f"ssnm_{oldest}_recommendations", {"run_id": oldest}, exists=True)
    pruning.prune_runs(catalog, PublishOptions(keep_runs=1))
    assert get_visible_run_id(duckdb_engine) == oldest


@pytest.mark.parametrize(
    ("holder", "is_stale"),
    [({}, True), ({"machine": "other", "taken_at": "0"}, True), ({"machine": "other"}, False)],
    ids=["exited-process", "other-machine-expired", "other-machine-recent"],
)
def test_rollback_clears_only_stale_lock(duckdb_engine, catalog, zero_lock_timeout, holder, is_stale):
    first, second = publish_run(duckdb_engine), publish_run(duckdb_engine)
    with subprocess.Popen([sys.executable, "-c", ""]) as exited_process:
        marker = lock.describe_process() | {"process": str(exited_process.pid), "taken_at": f"{time.time():.0f}"}
    catalog.engine.set_view("ssnm_lock", None, marker | holder, exists=False)
    if is_stale:
        duckdb_engine.call_api("rollback")
    else:
        with pytest.raises(SsnmError, match="drop the view .*ssnm_lock"):
            duckdb_engine.call_api("rollback")
    assert get_visible_run_id(duckdb_engine) == (first if is_stale else second)


def test_pruning_lists_schema_constant_number_of_times(duckdb_engine, catalog, monkeypatch):
    schema, newest = duckdb_engine.schema, publish_run(duckdb_engine)
    calls, list_objects = [], DuckDBEngine._list_objects
    monkeypatch.setattr(DuckDBEngine, "_list_objects", lambda self: calls.append(self) or list_objects(self))
    expected_tables, call_counts = duckdb_engine.list_tables(), []
    for run_count in (2, 60):
        for run_id in (f"20200101_000000_{number:09}" for number in range(run_count)):
            select_lists = {"record": f"replace(record, '{newest}', '{run_id}') as record", "similar_items": "1"}
            for name, columns in select_lists.items():
                table = f"{schema}.ssnm_{run_id}_{name}"
                duckdb_engine.run_sql(f"create table {table} as select {columns} from {schema}.ssnm_{newest}_record")
                duckdb_engine.run_sql(f"comment on table {table} is '{MANAGED_COMMENT}'")
        calls.clear()
        pruning.prune_runs(catalog, PublishOptions())
        call_counts.append(len(calls))
        assert duckdb_engine.list_tables() == expected_tables
    assert call_counts[0] == call_counts[1]
