import pytest
from support.harness import Harness


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def parser(request, tmp_path, monkeypatch):
    """A harness for each text parser: DuckDB's, which both engines use on one machine, and a Spark cluster's."""
    if request.param == "duckdb":
        return request.getfixturevalue("duckdb_engine")
    monkeypatch.setattr("ssnm_sql.engines.spark.sources.SparkSources.can_read_temporary_files", lambda self: False)
    return Harness("spark", request.getfixturevalue("spark_session"), tmp_path)
