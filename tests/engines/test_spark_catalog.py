"""Spark catalogs that differ from a Hive metastore, or that lack something that publishing needs."""

import re

import pytest
from support.harness import SMALL

from ssnm_sql import EngineError, InputError
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.store.catalog import RunCatalog
from ssnm_sql.workspace import open_workspace


@pytest.fixture
def jdbc_spark(spark):
    """The Spark harness with a schema in a JDBC catalog, which has no views and does not support PURGE."""
    catalog_class = "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog"
    spark.session.conf.set("spark.sql.catalog.derby", catalog_class)
    spark.session.conf.set("spark.sql.catalog.derby.url", "jdbc:derby:memory:shop;create=true")
    log_path = spark.directory / "derby.log"
    spark.run_sql(f"select java_method('java.lang.System', 'setProperty', 'derby.stream.error.file', '{log_path}')")
    spark.schema = f"derby.{spark.schema}"
    return spark


def open_spark_workspace(harness):
    return open_workspace(ConnectionOptions(engine="spark", schema=harness.schema, session=harness.session))


def list_logged_steps(caplog):
    return [record.step for record in caplog.records if hasattr(record, "step")]


@pytest.mark.smoke
def test_catalog_without_views_is_rejected_before_reading_input(jdbc_spark, caplog):
    with caplog.at_level("INFO", "ssnm_sql"), pytest.raises(InputError, match="cannot create .*--output"):
        jdbc_spark.run(SMALL)
    assert list_logged_steps(caplog) == ["prepare"]
    assert jdbc_spark.list_tables() == set()


def simulate_iceberg_views(monkeypatch):
    """Make SparkEngine respond to view statements as Iceberg's Spark extensions do."""
    run_statement = SparkEngine.run_statement

    def run_on_iceberg(self, statement):
        if statement.startswith("alter view"):
            raise EngineError("ALTER VIEW <viewName> AS is not supported. Use CREATE OR REPLACE VIEW instead")
        rows = run_statement(self, statement)
        if statement.startswith("show tables"):
            view_names = {row["viewName"] for row in run_statement(self, statement.replace("tables", "views", 1))}
            return [row for row in rows if row["tableName"] not in view_names]
        if statement.startswith("describe") and any(row["col_name"] == "View Text" for row in rows):
            header = {"col_name": "# Detailed View Information", "data_type": ""}
            return [header, *(row for row in rows if row["col_name"] == "Comment")]
        return rows

    monkeypatch.setattr(SparkEngine, "run_statement", run_on_iceberg)


def test_iceberg_catalog_supports_publish_rollback_and_pruning(spark, monkeypatch):
    simulate_iceberg_views(monkeypatch)
    oldest, previous, newest = (spark.run(SMALL, top_n=0, keep_runs=1).record.run_id for _ in range(3))
    assert spark.run_sql(f"select distinct run_id from {spark.schema}.similar_items") == [(newest,)]
    spark.call_api("rollback")
    assert spark.run_sql(f"select distinct run_id from {spark.schema}.similar_items") == [(previous,)]
    assert not any(oldest in name for name in spark.list_tables())


def test_session_catalog_views_are_altered_and_never_replaced(spark, caplog):
    """On a Hive metastore, CREATE OR REPLACE VIEW drops the view first."""
    with open_spark_workspace(spark) as workspace:
        workspace.engine.open_schema(create=True)
        with caplog.at_level("DEBUG", "ssnm_sql"):
            RunCatalog(workspace.engine).require_views("probe")
    assert any(statement.startswith("alter view") for statement in caplog.messages)
    assert not any("or replace" in statement for statement in caplog.messages)


@pytest.mark.parametrize(
    ("statement_pattern", "operation"),
    [("show (tables|views)", "list"), ("alter view", "alter")],
    ids=["list", "alter"],
)
def test_catalog_with_incomplete_view_support_is_rejected(spark, monkeypatch, statement_pattern, operation):
    run_statement = SparkEngine.run_statement

    def run_without_operation(self, statement):
        if not re.match(statement_pattern, statement):
            return run_statement(self, statement)
        if operation == "alter":
            raise EngineError("ALTER VIEW is not supported.")
        return []

    monkeypatch.setattr(SparkEngine, "run_statement", run_without_operation)
    with pytest.raises(InputError, match=f"cannot {operation} .*--output"):
        spark.run(SMALL)
    assert spark.list_tables() == set()


def test_views_of_another_owner_are_rejected_before_reading_input(spark, monkeypatch, caplog):
    run_id = spark.run(SMALL, top_n=0).record.run_id
    table_names, run_statement = spark.list_tables(), SparkEngine.run_statement

    def run_on_unity_catalog(self, statement):
        if re.match(r"alter view \S+`similar_items`", statement):
            raise EngineError("PERMISSION_DENIED: User is not an owner of Table 'similar_items'.")
        rows = run_statement(self, statement)
        if statement.startswith("describe"):
            rows += [{"col_name": "Catalog", "data_type": "main"}, {"col_name": "Owner", "data_type": "alice"}]
        return rows

    monkeypatch.setattr(SparkEngine, "run_statement", run_on_unity_catalog)
    caplog.clear()
    with caplog.at_level("INFO", "ssnm_sql"), pytest.raises(InputError, match="similar_items.*alice.*OWNER TO"):
        spark.run(SMALL)
    assert list_logged_steps(caplog) == ["prepare"]
    assert spark.list_tables() == table_names
    assert spark.run_sql(f"select run_id from {spark.schema}.ssnm_published_run") == [(run_id,)]


def test_drop_table_retries_without_purge_if_unsupported(jdbc_spark, caplog):
    jdbc_schema = jdbc_spark.schema
    cases = [(jdbc_schema.removeprefix("derby."), "using parquet", 1), (jdbc_schema, "", 2)]
    for schema, using_clause, expected_attempts in cases:
        jdbc_spark.schema = schema
        jdbc_spark.run_sql(f"create schema {schema}")
        jdbc_spark.run_sql(f"create table {schema}.copy (id int) {using_clause}")
        caplog.clear()
        with caplog.at_level("DEBUG", "ssnm_sql"), open_spark_workspace(jdbc_spark) as workspace:
            workspace.engine.drop_object(workspace.engine.qualify_name("copy"))
        assert caplog.messages[0].endswith(" purge;")
        assert len(caplog.messages) == expected_attempts
        assert jdbc_spark.list_tables() == set()


def test_work_tables_of_estimate_use_table_format(spark, caplog):
    with caplog.at_level("DEBUG", "ssnm_sql"):
        spark.call_api("estimate", SMALL, table_format="orc")
    create_statements = [message for message in caplog.messages if message.startswith("create table")]
    assert create_statements
    assert all("using `orc`" in statement for statement in create_statements)
