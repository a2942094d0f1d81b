"""The results of the API and their frames."""

import json
import pickle
import subprocess
import sys
from dataclasses import asdict

import pytest
from support.harness import ROOT, SAMPLE, SMALL

import ssnm_sql
from ssnm_sql import InputError
from ssnm_sql.store.record import RunRecord


def test_frames_return_rows_of_their_run(engine):
    large_id = 2**53 + 1
    rows = [(1, large_id), (2, large_id), (2, 5), (3, 7), (3, 5)]
    result = engine.run(rows, backfill="popular", min_support=1)
    frame, expected = result.record.recommendations, result.recommendations
    assert {large_id, None} <= {row[4] for row in expected}
    assert [row[:5] for row in frame.to_polars().rows()] == expected
    assert frame.to_pandas()["because_item_id"].max() == large_id
    assert len(frame) == len(expected)
    assert [tuple(row.values()) for row in result.record.similar_items.head(2)] == result.similar[:2]
    if engine.name == "spark":
        assert sorted(row[:5] for row in frame.to_spark().collect()) == sorted(expected)
    else:
        with pytest.raises(InputError, match="to_pandas"):
            frame.to_spark()


@pytest.mark.parametrize("destination", [{}, {"output": "out"}, {"output": "out", "format": "csv"}])
def test_frames_refer_to_their_run_after_later_run(tmp_path, monkeypatch, destination):
    monkeypatch.chdir(tmp_path)
    first = ssnm_sql.run(SAMPLE, top_n=2, **destination)
    second = ssnm_sql.run(SAMPLE, top_n=3, **destination)
    monkeypatch.chdir(ROOT)
    assert second.recommendations.to_pandas()["rank"].max() == 3
    if destination:
        with pytest.raises(InputError, match=first.run_id + "|" + second.run_id):
            first.recommendations.to_pandas()
    else:
        assert first.recommendations.to_pandas()["rank"].max() == 2


@pytest.mark.spark
def test_frames_work_after_call_stops_its_spark_session(own_spark, tmp_path):
    program = (
        f"import ssnm_sql; run = ssnm_sql.run({str(SAMPLE)!r}, engine='spark', master='local[1]', top_n=0); "
        "print(run.similar_items.to_spark().count() == len(run.similar_items.to_pandas()) > 0)"
    )
    process = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert process.stdout == "True\n", process.stderr


def test_run_result_is_serializable_record(duckdb_engine):
    record = duckdb_engine.run(SMALL).record
    assert isinstance(record, RunRecord)
    assert vars(record) == asdict(record) == json.loads(record.to_json())
    assert pickle.loads(pickle.dumps(record)) == record
    assert duckdb_engine.call_api("runs").runs[0].recommendations.head() == record.recommendations.head()
    assert not hasattr(record, "predictions")
    with pytest.raises(InputError, match="It has: similar_items, recommendations"):
        _ = record.similar_users


@pytest.mark.slow
def test_other_commands_return_frames_and_tables(duckdb_engine):
    duckdb_engine.run(SAMPLE)
    fresh = duckdb_engine.call_api("recommend", SAMPLE, where="user_id = 'u7'")
    assert set(fresh.recommendations.to_pandas()["user_id"]) == {"u7"}
    prediction_run = duckdb_engine.call_api(
        "predict", SAMPLE, value_col="rating", pairs=duckdb_engine.create_source([("u1", "coffee-1")])
    )
    assert [row["item_id"] for row in prediction_run.predictions.head()] == ["coffee-1"]
    assert duckdb_engine.call_api("runs").to_pandas()["published"].all()
    assert duckdb_engine.call_api("estimate", SAMPLE, interaction_cut=5, cuts=[5]).to_pandas()["cut"].tolist() == [5, 0]
    tuning = duckdb_engine.call_api("tune", SAMPLE, grid={"top_k": [1, 20], "measure": ["cosine"]})
    assert tuning.to_pandas()["recall"].max() == tuning.trials[0].metrics["recall"]


def test_display_escapes_html_and_control_characters(duckdb_engine):
    record = duckdb_engine.run([("u1", "<b>"), ("u1", "\x1b[2J")], min_support=1).record
    for page in (record.similar_items._repr_html_(), duckdb_engine.call_api("show", item="<b>")._repr_html_()):
        assert "&lt;b&gt;" in page
        assert "<b>" not in page
    assert "2 rows" in repr(record.similar_items)
    assert "\x1b" not in repr(record.similar_items)
