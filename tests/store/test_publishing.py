"""Publishing tables is atomic, and a failed run never replaces the published result."""

import re
from collections import Counter
from datetime import timedelta

import duckdb
import pytest
from support.harness import PAPER_OPTIONS, ROOT, SAMPLE, SMALL, generate_ratings

import ssnm_sql
from ssnm_sql import AuditError, EngineError, InputError, workspace
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import Engine
from ssnm_sql.store import pruning
from ssnm_sql.store.catalog import RunCatalog
from ssnm_sql.store.results import PRIVATE_TABLES
from ssnm_sql.store.stored import open_run
from ssnm_sql.store.tables import TableDestination


def fetch_visible_run_ids(harness):
    views = ("similar_items", "recommendations")
    return [harness.run_sql(f"select distinct run_id from {harness.schema}.{view}")[0][0] for view in views]


def list_stored_run_ids(harness):
    return {match[0] for name in harness.list_tables() if (match := re.search(r"\d{8}_\d{6}_\w{9}", name))}


def test_rollback_republishes_recorded_run(engine):
    first = engine.run(
        SMALL, measure="jaccard", min_support=1, conf={"spark.my.secret" if engine.name == "spark" else "threads": "2"}
    )
    second = engine.run(SMALL, measure="cosine", min_support=1)
    listing = engine.call_api("runs")
    assert [run.run_id for run in listing.runs] == [second.record.run_id, first.record.run_id]
    stored = listing.runs[1]
    assert stored.measure["text"] == (ROOT / "measures/jaccard.sql").read_text()
    assert (stored.format_version, stored.counts["rows_read"], stored.settings["top_k"]) == (3, 7, 100)
    assert "similarities" in stored.step_seconds
    assert "conf" not in stored.settings
    engine.call_api("rollback")
    assert fetch_visible_run_ids(engine) == [first.record.run_id] * 2
    assert first.scores["A", "B"] == 0.5
    with pytest.raises(InputError, match="no previous run"):
        engine.call_api("rollback")
    engine.call_api("rollback", second.record.run_id)
    assert fetch_visible_run_ids(engine) == [second.record.run_id] * 2
    assert not [name for name in engine.list_tables() if re.search(r"_w\d|running", name)]


def test_coverage_collapse_is_rejected_without_accept_drop(engine):
    engine = engine.audited.with_options(**PAPER_OPTIONS)
    source = engine.create_source(generate_ratings(1))
    published_id, condition = engine.run(source).record.run_id, "item_id in ('i11', 'i12', 'i13')"
    with pytest.raises(AuditError, match="no_collapse.*similar_items fell from 14 to 3.*--accept-drop"):
        engine.run(source, where=condition)
    assert fetch_visible_run_ids(engine) == [published_id] * 2
    assert engine.call_api("runs").runs[0].status == "failed"
    assert engine.run(source, where=condition, accept_drop=True).counts["items_with_neighbors"] == 3


def test_top_n_zero_publishes_empty_recommendations(engine):
    engine.run(SMALL)
    assert engine.run(SMALL, top_n=0).recommendations == []


def test_user_based_run_needs_accept_drop_to_remove_similar_items(duckdb_engine):
    duckdb_engine = duckdb_engine.audited
    duckdb_engine.run(source := duckdb_engine.create_source(SMALL))
    with pytest.raises(AuditError, match="similar_items"):
        duckdb_engine.run(source, based_on="users")
    duckdb_engine.run(source, based_on="users", accept_drop=True)
    assert "similar_items" not in duckdb_engine.list_tables()
    duckdb_engine.call_api("rollback")
    assert {"similar_items", "similar_users"} & duckdb_engine.list_tables() == {"similar_items"}


@pytest.mark.slow
def test_pruning_keeps_published_run_and_its_predecessor(duckdb_engine):
    ids = [duckdb_engine.run(SMALL, keep_runs=3).record.run_id for _ in range(5)]
    assert list_stored_run_ids(duckdb_engine) == set(ids[2:])
    duckdb_engine.call_api("rollback", ids[2])
    newest = duckdb_engine.run(SMALL, keep_runs=1).record.run_id
    assert list_stored_run_ids(duckdb_engine) == {ids[2], newest}


def test_pruning_drops_unfinished_run_only_when_stale(duckdb_engine, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(TableDestination, "_clean_up", lambda self, error: None)
        patch.setattr(TableDestination, "publish", lambda self: None)
        unfinished_id = duckdb_engine.run(SMALL).record.run_id
    duckdb_engine.run(SMALL, keep_runs=1, keep_days=0)
    assert unfinished_id in list_stored_run_ids(duckdb_engine)
    assert duckdb_engine.call_api("runs").runs[-1].status == "unfinished"
    monkeypatch.setattr(
        pruning, "parse_start_time", lambda run_id: workspace.parse_start_time(run_id) - timedelta(hours=49)
    )
    duckdb_engine.run(SMALL)
    assert unfinished_id not in list_stored_run_ids(duckdb_engine)


def test_external_objects_are_not_modified(engine):
    using = "using parquet" if engine.name == "spark" else ""
    similar_name = "ssnm_20200101_000000_000abcdef_similar_items"
    engine.run_sql(f"create schema {engine.schema}")
    engine.run_sql(f"create table {engine.schema}.{similar_name} {using} as select 1 as external")
    engine.run_sql(f"create view {engine.schema}.recommendations as select 1 as external")
    with pytest.raises(InputError, match="recommendations exists and was not made by ssnm-sql"):
        engine.run(SMALL)
    engine.run_sql(f"drop view {engine.schema}.recommendations")
    engine.run(SMALL, table_format="orc")
    assert engine.run_sql(f"select * from {engine.schema}.{similar_name}") == [(1,)]
    if engine.name == "spark":
        stored = next(name for name in engine.list_tables() if name.endswith("_recommendations"))
        assert ("Provider", "orc", "") in engine.run_sql(f"describe extended {engine.schema}.{stored}")


@pytest.mark.parametrize("is_crash", [False, True], ids=["error", "crash"])
@pytest.mark.slow
def test_failure_at_any_write_leaves_complete_result(duckdb_engine, monkeypatch, is_crash):
    def fetch_lists(view):
        return duckdb_engine.run_sql(f"select * exclude (run_id) from {duckdb_engine.schema}.{view} order by all")

    def run_weighted(weight):
        """Run with scores that depend on `weight`, so that a mixture of two runs is detectable."""
        return duckdb_engine.run(
            [(*row, 1.0 + weight * index) for index, row in enumerate(SMALL)], measure="cosine", **PAPER_OPTIONS
        )

    views = ("similar_items", "recommendations")
    execute, state = Engine.execute_statement, {}

    def execute_or_fail(self, statement):
        state["remaining_writes"] -= not statement.lower().startswith(("select", "with", "/*"))
        if state["remaining_writes"] == 0 or (
            is_crash and state["remaining_writes"] < 0 and not statement.startswith("detach")
        ):
            state["remaining_writes"] -= 1
            raise EngineError("injected")
        return execute(self, statement)

    monkeypatch.setattr("ssnm_sql.store.catalog.RETRY_SECONDS", (0, 0))
    old, new = (run_weighted(weight) and list(map(fetch_lists, views)) for weight in (0, 1))
    assert all(one != other for one, other in zip(old, new, strict=True))
    outcomes, is_reset = set(), False
    for position in range(1, 100):
        if not is_reset:
            run_weighted(0)
        state["remaining_writes"] = position
        with monkeypatch.context() as patch:
            patch.setattr(Engine, "execute_statement", execute_or_fail)
            try:
                result = run_weighted(1)
            except EngineError:
                result = None
        visible_rows = list(map(fetch_lists, views))
        assert all(rows in complete_results for rows, *complete_results in zip(visible_rows, old, new, strict=True))
        assert visible_rows == new or not result
        assert visible_rows in (old, new) or is_crash
        outcomes.add(visible_rows == new)
        is_reset = duckdb_engine.call_api("runs").runs[0].status != "succeeded" and visible_rows == old
        if result and state["remaining_writes"] > 0:
            break
    assert (15 < position < 99, outcomes) == (True, {True, False})
    assert fetch_visible_run_ids(duckdb_engine) == [result.record.run_id] * 2


@pytest.mark.parametrize("command", ["run", "rollback"])
def test_interrupted_switch_is_completed_by_next_command(duckdb_engine, command):
    old, new = (duckdb_engine.run(SMALL, min_support=1).record.run_id for _ in range(2))
    with workspace.open_workspace(
        ConnectionOptions(session=duckdb_engine.session, schema=duckdb_engine.schema)
    ) as opened_workspace:
        RunCatalog(opened_workspace.engine)._point_view("recommendations", f"ssnm_{old}_recommendations", old)
    assert fetch_visible_run_ids(duckdb_engine) == [new, old]
    with pytest.raises(InputError):
        duckdb_engine.call_api(command, [(None, "A")] if command == "run" else "no such run")
    assert fetch_visible_run_ids(duckdb_engine) == [new, new]


def test_newer_format_is_rejected(duckdb_engine):
    run_id = duckdb_engine.run(SMALL).record.run_id
    newer_record = """replace(record, '"format_version": 3', '"format_version": 4')"""
    duckdb_engine.run_sql(f"update {duckdb_engine.schema}.ssnm_{run_id}_record set record = {newer_record}")
    with pytest.raises(InputError, match="format 4.*Upgrade"):
        duckdb_engine.run(SMALL)


@pytest.mark.parametrize("schema", ["warehouse", "main", 'Odd "name"; {{ x }}'])
def test_duckdb_file_is_readable_after_renaming(tmp_path, schema):
    row_count = ssnm_sql.run(SAMPLE, warehouse=tmp_path, schema=schema).counts["recommendations"]
    assert row_count > 0
    assert ssnm_sql.show(item="coffee-1", warehouse=tmp_path, schema=schema).rows
    with duckdb.connect((tmp_path / "warehouse.duckdb").rename(tmp_path / "copy.duckdb")) as connection:
        quoted = schema.replace('"', '""')
        assert connection.execute(f'select count(*) from "{quoted}".recommendations').fetchall() == [(row_count,)]


def test_run_leaves_caller_session_unchanged(engine):
    query = "set" if engine.name == "spark" else "select name, value from duckdb_settings()"
    objects_query = (
        "show tables"
        if engine.name == "spark"
        else "select database_name from duckdb_databases() union select view_name from duckdb_views() where temporary"
    )
    expected_state = Counter(engine.run_sql(query)), Counter(engine.run_sql(objects_query))
    engine.run(SAMPLE, blocks=2)
    assert (Counter(engine.run_sql(query)), Counter(engine.run_sql(objects_query))) == expected_state


@pytest.mark.parametrize("file_format", [None, "parquet", "csv"])
def test_stored_run_preserves_id_types(engine, file_format):
    output_directory = file_format and engine.directory / "output_directory"
    record = engine.run(
        [(1, 7), (1, 8), (2, 7), (2, 8)], output=output_directory, format=file_format or "parquet"
    ).record
    with workspace.open_workspace(
        ConnectionOptions(engine=engine.name, session=engine.session, schema=engine.schema)
    ) as opened_workspace:
        run = open_run(opened_workspace, output_directory)
        rows = [
            sorted(
                row["item_id"]
                for row in opened_workspace.engine.execute_statement(
                    f"select * from {opened_workspace.engine.format_table_name(run.open_table(name))}"
                )
            )
            for name in ("similar_items", "item_statistics")
        ]
        assert (run.record.run_id, rows, run.open_table("similar_users")) == (record.run_id, [[7, 8], [7, 8]], None)
        assert open_run(opened_workspace, output_directory, record.run_id).record.run_id == record.run_id
        with pytest.raises(InputError, match=record.run_id):
            open_run(opened_workspace, output_directory, record.run_id[:-1])


def test_external_object_with_unused_result_name_is_ignored(duckdb_engine):
    duckdb_engine.run_sql(
        f"create schema {duckdb_engine.schema}; create view {duckdb_engine.schema}.cross_similar_items as select 1"
    )
    external = duckdb_engine.write_file("output_directory/cross_similar_items.parquet", "external")
    duckdb_engine.run(SMALL)
    duckdb_engine.run(SMALL, output=external.parent)
    assert (duckdb_engine.run_sql(f"from {duckdb_engine.schema}.cross_similar_items"), external.read_text()) == (
        [(1,)],
        "external",
    )


def test_store_rejects_undeclared_table(duckdb_engine, monkeypatch):
    monkeypatch.delitem(PRIVATE_TABLES, "item_statistics")
    with pytest.raises(ValueError, match="'item_statistics' is not declared"):
        duckdb_engine.run(SMALL)
