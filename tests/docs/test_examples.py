"""The notebook and the dbt project in examples/ run."""

import json
import os
import shutil
import subprocess

import duckdb
import nbformat
import pytest
from nbclient import NotebookClient
from support.exports import require_program
from support.harness import ROOT, SAMPLE

import ssnm_sql


@pytest.mark.slow
def test_notebook_runs_and_shows_tables(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": ROOT / "examples"}}).execute()
    outputs = [cell.outputs[-1]["data"] for cell in notebook.cells if cell.cell_type == "code"]
    assert sum("<table" in data.get("text/html", "") for data in outputs) == len(outputs) - 1


@pytest.mark.slow
def test_dbt_model_matches_api_result(tmp_path):
    dbt = os.environ.get("SSNM_DBT")
    require_program(dbt, "SSNM_DBT, the dbt program of an environment with the [dbt] extra")
    project = shutil.copytree(ROOT / "examples/dbt", tmp_path / "dbt")
    command_line = [dbt, "run", "--vars", json.dumps({"orders": str(SAMPLE)})]
    process = subprocess.run(command_line, cwd=project, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr
    expected = ssnm_sql.run(duckdb.read_csv(str(SAMPLE)).df()[["user_id", "item_id"]], output=tmp_path / "out", top_n=5)
    with duckdb.connect(project / "shop.duckdb") as database:
        rows = database.sql("select user_id, item_id, rank from recommendations order by user_id, rank").fetchall()
    assert rows == [row[:3] for row in expected.recommendations.to_polars().rows()]
