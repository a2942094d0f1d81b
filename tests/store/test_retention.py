"""Access to stored user data, and its retention."""

import os
import stat
from datetime import timedelta

import pandas as pd
import pytest
from support.harness import generate_ratings

from ssnm_sql import InputError, workspace
from ssnm_sql.engines.base import Engine
from ssnm_sql.store import files, pruning

RATINGS = generate_ratings(4)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def backdate_runs(monkeypatch, run_ids, days):
    def get_start_time(run_id):
        return workspace.parse_start_time(run_id) - timedelta(days=days if run_id in run_ids else 0)

    monkeypatch.setattr(pruning, "parse_start_time", get_start_time)


def find_tables_containing(harness, value):
    return {
        name
        for name in harness.list_tables()
        if value in str(harness.run_sql(f"select * from {harness.schema}.{name}"))
    }


@pytest.fixture
def permissive_umask():
    previous_umask = os.umask(0o022)
    yield
    os.umask(previous_umask)


def test_model_directory_is_private_from_creation(engine, monkeypatch, permissive_umask):
    output_directory, write, staging_modes = engine.directory / "out", files.FileDestination._write_file, set()

    def write_and_record_mode(self, query, file):
        staging_modes.add(get_mode(self._staging_directory))
        return write(self, query, file)

    monkeypatch.setattr(files.FileDestination, "_write_file", write_and_record_mode)
    engine.run(RATINGS, output=output_directory)
    assert staging_modes == {0o700}
    model_directory = output_directory / "model"
    modes = {(path.is_dir(), get_mode(path)) for path in (model_directory, *model_directory.rglob("*"))}
    assert modes == {(True, 0o700), (False, 0o600)}
    public_paths = (output_directory, output_directory / "run.json", output_directory / "recommendations.parquet")
    assert all(get_mode(path) & stat.S_IROTH for path in public_paths)


def test_public_csv_is_shown_without_access_to_model(duckdb_engine, monkeypatch):
    output_directory, is_file = duckdb_engine.directory / "out", type(duckdb_engine.directory).is_file
    duckdb_engine.run(RATINGS, output=output_directory, format="csv")

    def deny_model_access(path):
        if path.is_relative_to(output_directory / "model"):
            raise PermissionError(13, "Permission denied", str(path))
        return is_file(path)

    monkeypatch.setattr(type(duckdb_engine.directory), "is_file", deny_model_access)
    assert duckdb_engine.call_api("show", item="i9", output=output_directory).rows
    with pytest.raises(InputError, match="Permission denied. Use the account that wrote"):
        duckdb_engine.recommend(RATINGS, model=output_directory)


def test_only_histories_of_target_users_are_stored(duckdb_engine):
    output_directory = duckdb_engine.directory / "out"
    duckdb_engine.run(RATINGS, users=["u1"], output=output_directory)
    assert set(pd.read_parquet(output_directory / "model/user_profiles.parquet")["user_id"]) == {"u1"}
    duckdb_engine.run(RATINGS, users=["u1"])
    assert not find_tables_containing(duckdb_engine, "'u2'")
    assert duckdb_engine.call_api("show", user="u1", why=True).rows[0]["why"]


@pytest.mark.slow
def test_run_prunes_every_outdated_result(duckdb_engine, monkeypatch):
    source = duckdb_engine.create_source(RATINGS)
    records = [
        duckdb_engine.run(source).record,
        duckdb_engine.recommend(source).record,
        duckdb_engine.recommend(source).record,
    ]
    records.append(duckdb_engine.call_api("predict", source, pairs=duckdb_engine.create_source([("u1", "i1")])))
    backdate_runs(monkeypatch, {record.run_id for record in records}, days=29)
    records.append(duckdb_engine.run(source).record)
    assert len(duckdb_engine.call_api("runs").runs) == 5
    backdate_runs(monkeypatch, {record.run_id for record in records}, days=31)
    run_id = duckdb_engine.run(source).record.run_id
    views = {name for name in duckdb_engine.list_tables() if run_id not in name}
    assert views == {"similar_items", "recommendations", "ssnm_published_run"}
    assert duckdb_engine.recommend(source).recommendations


def test_recommend_keeps_outdated_model_and_its_own_result(duckdb_engine):
    source = duckdb_engine.create_source(RATINGS)
    model_id = duckdb_engine.run(source).record.run_id
    result_id = duckdb_engine.recommend(source, keep_days=0).record.run_id
    with pytest.raises(InputError):
        duckdb_engine.recommend([(None, "i1")], keep_days=0)
    assert duckdb_engine.call_api("runs").published == {"run": model_id, "recommend": result_id}


@pytest.mark.parametrize("view", ["fresh_recommendations", "ssnm_published_recommend"])
@pytest.mark.slow
def test_result_published_during_pruning_stays_published(duckdb_engine, monkeypatch, view):
    source = duckdb_engine.create_source(RATINGS)
    drop, results = Engine.drop_object, []
    duckdb_engine.run(source)
    backdate_runs(monkeypatch, {duckdb_engine.recommend(source).record.run_id}, days=31)

    def publish_then_drop(self, table, **options):
        if table.name == view and not results:
            results.append(duckdb_engine.recommend(source))
        drop(self, table, **options)

    monkeypatch.setattr(Engine, "drop_object", publish_then_drop)
    duckdb_engine.run(source)
    assert duckdb_engine.call_api("runs").published["recommend"] == results[0].record.run_id
    assert results[0].recommendations


def test_keep_days_zero_erases_deleted_user(engine):
    rows = [("erased", "i9", 5.0, 1_700_000_000), *RATINGS]
    engine.run(rows, exclude=engine.create_source([("erased", "i1")]))
    engine.recommend(rows)
    assert {"recommendations", "fresh_recommendations"} < find_tables_containing(engine, "erased")
    engine.audited.run(RATINGS, keep_days=0)
    assert not find_tables_containing(engine, "erased")


def test_run_erases_deleted_user_from_output_directory(duckdb_engine):
    output_directory = duckdb_engine.directory / "out"
    duckdb_engine.run([("erased", "i9", 5.0, 1_700_000_000), *RATINGS], output=output_directory)
    duckdb_engine.run(RATINGS, output=output_directory)
    assert not any("erased" in pd.read_parquet(path).to_csv() for path in output_directory.rglob("*.parquet"))
