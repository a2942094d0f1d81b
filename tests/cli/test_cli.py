"""The command line: output, exit statuses and config files."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.cli import call_main
from support.harness import NAMES, SAMPLE, run_cli


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """A function that runs a command line in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: call_main(capsys, *arguments)


def test_run_prints_summary_and_publishes_lists(cli):
    status, stdout, stderr = cli("run", "--input", SAMPLE)
    assert status == 0
    assert re.search(r"Rows read +2,205", stdout)
    assert "ssnm.similar_items, ssnm.recommendations" in stdout
    assert re.search(r"(?m)^\S+Z INFO similarities done in", stderr)
    assert "\x1b" not in stdout + stderr
    assert "Burr grinder" in cli("show", "--item", "coffee-1", "--names", NAMES)[1]
    assert len(json.loads(cli("show", "--user", "u1", "--json")[1])["rows"]) == 10
    assert "published" in cli("runs")[1]


def test_log_has_one_line_per_finished_step(cli):
    _, _, stderr = cli("run", SAMPLE)
    assert all(" done in " in line for line in stderr.splitlines())
    assert "store neighbors done in" in stderr
    assert re.search(r"(?m)INFO similarities$", cli("run", SAMPLE, "--verbose")[2])


def test_evaluate_json_has_metrics_as_top_level_keys(cli):
    ranking = json.loads(cli("evaluate", "--input", SAMPLE, "--json")[1])
    assert {"recall", "precision", "ndcg", "map", "hit_rate", "coverage"} <= ranking.keys()
    assert ranking["recall"] > ranking["baseline"]["recall"]
    assert {"rmse", "mae"} <= json.loads(cli("evaluate", SAMPLE, "--task", "rating", "--json")[1]).keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "--input"),
        (["run", "--input", "missing.csv"], "No such file"),
        (["run", "--input", "shop.orders"], "No file, table or view"),
        (["run", SAMPLE, "--user-col", "usr_id"], "Did you mean 'user_id'"),
        (["run", SAMPLE, "--measure", "cosin"], "Did you mean 'cosine'"),
        (["run", SAMPLE, "--measure", "missing.sql"], "Cannot read the measure"),
        (["run", SAMPLE, "--topk", "5"], "--top-k"),
        (["run", SAMPLE, "--top-k", "0"], "--top-k.*greater than or equal to 1"),
        (["run", SAMPLE, "--threshold", "nan"], "finite"),
        (["run", SAMPLE, "--param", "user_damping"], "NAME=VALUE"),
        (["run", SAMPLE, "--half-life", "30"], "30d"),
        (["run", SAMPLE, "--since", "yesterday"], "ISO"),
        (["run", SAMPLE, "--max-per", "family=1"], "--max-per.*--items"),
        (["run", SAMPLE, "--master", "yarn"], "--engine spark"),
        (["run", SAMPLE, "--output", "s3://bucket/out"], "local or mounted"),
        (["run", SAMPLE, "--config", "missing.toml"], "config file"),
        (["show", "--item", "1"], "not published"),
        (["show"], "--item or --user"),
        (["rollback"], "no previous run"),
        (["rnu"], "run"),
    ],
)
def test_invalid_call_exits_with_status_2_and_one_message(cli, arguments, message):
    status, stdout, stderr = cli(*arguments)
    assert (status, stdout) == (2, "")
    (line,) = [line for line in stderr.splitlines() if " INFO " not in line]
    assert re.search(f"^Error: .*{message}", line)
    assert cli("show", "--item", "coffee-1")[0] == 2


def test_flags_override_config_file(cli, tmp_path):
    text = f"\ufeffinput = '{SAMPLE}'\ntop_k = 3\ntop_n = 2\nsince = 2024-02-01\n"
    text += "[param]\nuser_damping = 1\nitem_damping = 1\n"
    (tmp_path / "job.toml").write_text(text)
    record = json.loads(cli("run", "--config", "job.toml", "--top-k", 100, "--param", "item_damping=0", "--json")[1])
    assert (record["settings"]["top_k"], record["settings"]["top_n"]) == (100, 2)
    assert record["measure"]["parameters"] == {"user_damping": 1, "item_damping": 0, "neighbor_damping": 0.5}
    assert record["counts"]["dropped_before_since"] > 0
    (tmp_path / "job.toml").write_text("top_kk = 3")
    assert "Did you mean 'top_k'" in cli("run", "--config", "job.toml")[2]


def test_rollback_ignores_export_target_in_config_file(cli, tmp_path):
    (tmp_path / "job.toml").write_text(f"input = '{SAMPLE}'\nto = 'served'\nnamespace = 'shop'\n")
    assert [cli(command, "--config", "job.toml")[0] for command in ("run", "run", "rollback")] == [0, 0, 0]


def test_evaluate_flags_external_lists_trained_on_test_rows(cli):
    cli("run", SAMPLE, "--output", "all")
    assert "have no hits" in cli("evaluate", SAMPLE, "--lists", "all/recommendations.parquet")[1]


@pytest.mark.slow
def test_missing_java_fails_spark_run_but_not_render(tmp_path):
    process_options = {
        "cwd": tmp_path,
        "env": {key: value for key, value in os.environ.items() if key != "JAVA_HOME"} | {"PATH": ""},
    }
    process = run_cli("run", SAMPLE, "--engine", "spark", **process_options)
    assert (process.returncode, "needs Java" in process.stderr, "Traceback" in process.stderr) == (2, True, False)
    assert (
        "posexplode" in run_cli("render", SAMPLE, "--engine", "spark", "--plan", "broadcast", **process_options).stdout
    )


def test_missing_pyspark_error_names_the_extra(cli, monkeypatch):
    monkeypatch.setattr("ssnm_sql.engines.spark.session.find_spec", lambda name: None)
    status, _, stderr = cli("run", SAMPLE, "--engine", "spark")
    assert (status, "[spark] extra" in stderr) == (2, True)


@pytest.mark.spark
def test_spark_uses_embedded_metastore_and_suppresses_its_log(own_spark, tmp_path):
    process = run_cli("run", SAMPLE, "--engine", "spark", "--schema", "recs", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert all(re.match(r"\S+Z INFO ", line) for line in process.stderr.splitlines())
    assert [path.name for path in tmp_path.iterdir()] == ["warehouse"]
    # Each call starts and stops a session of its own, in one JVM.
    program = (
        "import ssnm_sql; where = {'engine': 'spark', 'schema': 'recs'}; ssnm_sql.runs(**where); "
        "print(ssnm_sql.show(item='coffee-1', **where).rows[0]['similar_item_id'])"
    )
    show_process = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert show_process.stdout == "coffee-2\n", show_process.stderr


@pytest.mark.spark
@pytest.mark.skipif("SSNM_TEST_REMOTE" not in os.environ, reason="needs a Spark Connect server")
def test_run_and_show_work_through_spark_connect(tmp_path):
    remote = ("--engine", "spark", "--remote", os.environ["SSNM_TEST_REMOTE"], "--schema", "remote_recs")
    process = run_cli("run", "--input", "shop.orders", *remote, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert "coffee-2" in run_cli("show", "--item", "coffee-1", *remote, cwd=tmp_path).stdout
