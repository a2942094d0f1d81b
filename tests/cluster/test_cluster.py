"""Runs on a real metastore and standalone cluster. Run with `pytest -m cluster`."""

import json
import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from support.harness import ROOT, SAMPLE, Harness, assert_rows_equal, generate_ratings, run_cli

pytestmark = pytest.mark.cluster
PORT_OFFSET = 1300
PUBLISH_COUNT = int(os.environ.get("SSNM_TEST_PUBLISHES", "50"))
COLUMNS = "user_id, item_id, rank, score, because_item_id"


@pytest.fixture(scope="module")
def cluster(java, tmp_path_factory):
    local_cluster = runpy.run_path(ROOT / "warehouse/cluster.py")["Cluster"](
        tmp_path_factory.mktemp("cluster"), PORT_OFFSET
    )
    local_cluster.start()
    yield local_cluster
    processes = [
        descendant
        for process in local_cluster.list_processes().values()
        for descendant in (process, *process.children(True))
    ]
    local_cluster.stop()
    assert not [
        descendant
        for descendant in processes
        if descendant.is_running() and descendant.status() != psutil.STATUS_ZOMBIE
    ]


@pytest.fixture(scope="module")
def second_application(cluster):
    from pyspark.sql import SparkSession

    settings = {
        "spark.hadoop.hive.metastore.uris": cluster.metastore,
        "spark.sql.warehouse.dir": str(cluster.directory / "tables"),
        "spark.sql.shuffle.partitions": "1",
        "spark.ui.enabled": "false",
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture
def reader(second_application, tmp_path):
    harness = Harness("spark", second_application, tmp_path)
    harness.run_sql(f"create schema {harness.schema}")
    return harness


@pytest.fixture
def expected_row_counts(duckdb_engine):
    """The row count of each public view after a run on the sample."""
    result = duckdb_engine.run(SAMPLE)
    return [len(result.similar), len(result.recommendations)]


def read_views(reader):
    """Return the row count and the run id of each public view."""
    query = "select count(*), min(run_id) from {}.{}"
    return [reader.run_sql(query.format(reader.schema, view))[0] for view in ("similar_items", "recommendations")]


def start_run(cluster, reader, *options, source="shop.orders"):
    arguments = ["run", source, "--engine", "spark", "--master", cluster.master, "--metastore", cluster.metastore]
    arguments += ["--schema", reader.schema, "--json", "--conf", "spark.sql.shuffle.partitions=4", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-m", "ssnm_sql", *map(str, arguments)], cwd=reader.directory, start_new_session=True, **pipes
    )


def start_driver(scenario, cluster, reader):
    arguments = [
        sys.executable,
        Path(__file__).with_name("driver.py"),
        scenario,
        cluster.master,
        cluster.metastore,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([*arguments, reader.schema], cwd=reader.directory, **pipes)


def wait_for_step(process, step):
    """Block until `process`, which must run with --verbose, starts `step`."""
    assert any(line.rstrip().endswith(f"INFO {step}") for line in process.stderr)


def wait_for_record(process):
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    return json.loads(stdout)


def test_readme_example_runs_unchanged(cluster, reader, duckdb_engine):
    readme = (ROOT / "README.md").read_text().replace("\\\n", " ")
    (example,) = re.findall(r"(?m)^\S*ssnm-sql (run --engine spark.*)$", readme)
    example = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(int(port[0]) + PORT_OFFSET), example)
    process = run_cli(*shlex.split(example), cwd=reader.directory)
    assert process.returncode == 0, process.stderr
    assert list(reader.directory.iterdir()) == []
    assert len(reader.run_sql("show partitions shop.orders")) == 12
    reader.schema = "recs"
    assert_rows_equal(reader.fetch_published("recommendations", COLUMNS), duckdb_engine.run(SAMPLE).recommendations)


def test_cluster_listens_only_on_loopback(cluster):
    processes = [
        descendant for process in cluster.list_processes().values() for descendant in (process, *process.children(True))
    ]
    addresses = {
        connection.laddr.ip
        for descendant in processes
        for connection in descendant.net_connections()
        if connection.status == "LISTEN"
    }
    assert addresses
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_concurrent_reader_always_sees_complete_views(cluster, reader):
    reader.run("shop.orders", scoring="sum")
    row_counts = [row_count for row_count, _ in read_views(reader)]
    publisher, observed_run_ids, read_count = start_driver("publish_repeatedly", cluster, reader), set(), 0
    print(PUBLISH_COUNT, file=publisher.stdin, flush=True)
    try:
        while publisher.poll() is None:
            views = read_views(reader)
            assert [row_count for row_count, _ in views] == row_counts
            observed_run_ids |= {run_id for _, run_id in views}
            read_count += len(views)
            # Concentrate the read_count on the view switch, which follows a run's audits.
            while publisher.poll() is None and not is_about_to_publish(reader):
                time.sleep(0.2)
    finally:
        publisher.kill()
    print(f"{read_count} read_count saw {len(observed_run_ids)} runs")
    assert publisher.returncode == 0
    assert len(observed_run_ids) >= PUBLISH_COUNT


def is_about_to_publish(reader):
    names = reader.list_tables()
    return any(name.replace("_running", "_recommendations") in names for name in names if name.endswith("_running"))


def test_failure_at_any_step_keeps_published_result(cluster, reader, expected_row_counts):
    driver, outcomes = start_driver("fail_at_every_step", cluster, reader), []
    for line in driver.stdout:
        outcomes.append((json.loads(line), read_views(reader)))
        print(file=driver.stdin, flush=True)
    assert driver.wait() == 0
    *before_switch, (_, after_switch), (last, last_views) = outcomes
    assert len(before_switch) >= 8
    assert all("run_id" not in outcome and views == outcomes[0][1] for outcome, views in before_switch)
    assert (
        [row_count for row_count, _ in after_switch]
        == [row_count for row_count, _ in last_views]
        == expected_row_counts
    )
    assert [run_id for _, run_id in last_views] == [last["run_id"]] * 2


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
def test_terminated_driver_keeps_published_result(cluster, reader, signal_number):
    reader.run("shop.orders", scoring="sum")
    before = read_views(reader)
    process = start_run(cluster, reader, "--verbose")
    wait_for_step(process, "recommendations")
    time.sleep(0.7)
    for descendant in psutil.Process(process.pid).children(True) if signal_number == signal.SIGKILL else ():
        descendant.kill()
    # Signal the process and then its process group, as the `timeout` command does.
    process.send_signal(signal_number)
    os.killpg(process.pid, signal_number)
    stderr = process.communicate(timeout=90)[1]
    assert read_views(reader) == before
    leftover_tables = [name for name in reader.list_tables() if re.search(r"_w\d|running", name)]
    if signal_number == signal.SIGTERM:
        assert (process.returncode, leftover_tables) == (1, [])
        assert stderr.splitlines()[-1].startswith("Interrupted.")
        assert "Traceback" not in stderr
    else:
        assert leftover_tables
    run_id = reader.run("shop.orders", scoring="sum").record.run_id
    assert [view_run_id for _, view_run_id in read_views(reader)] == [run_id] * 2
    assert not [name for name in reader.list_tables() if re.search(r"_w\d|running", name)]


@pytest.mark.parametrize("plan", ["native", "broadcast", "shuffle"])
def test_worker_loss_does_not_change_result(cluster, reader, duckdb_engine, plan):
    source = reader.create_source(generate_ratings(40, users=1500, items=400, density=0.1))
    cache_setting = f"spark.executorEnv.XDG_CACHE_HOME={reader.directory / 'cache'}"
    options = ("--verbose", "--interaction-cut", 40, "--blocks", 40, "--plan", plan, "--conf", cache_setting)
    process = start_run(cluster, reader, *options, source=source)
    wait_for_step(process, "similarities")
    worker = cluster.list_processes()["worker1"]
    if plan == "native":
        # The first tasks write the kernel's source to the cache, and then compile it for several seconds.
        while not any(reader.directory.glob("cache/ssnm-sql/*.py")):
            assert process.poll() is None
            time.sleep(0.1)
    else:
        time.sleep(5)
    assert worker.children()
    for descendant in (*worker.children(True), worker):
        descendant.kill()
    counts = wait_for_record(process)["counts"]
    cluster.start_worker(1)
    assert counts["similarity_plan"] == plan
    expected = duckdb_engine.run(source, interaction_cut=40)
    assert_rows_equal(reader.fetch_published("recommendations", COLUMNS), expected.recommendations)
    assert_rows_equal(
        reader.fetch_published("similar_items", "item_id, similar_item_id, rank, similarity, support"),
        expected.similar,
    )


def test_concurrent_runs_leave_all_views_on_one_run(cluster, reader):
    options = ("--conf", "spark.cores.max=1", "--keep-runs", 2, "--scoring", "sum")
    processes = [start_run(cluster, reader, *options, "--measure", measure) for measure in ("dice", "jaccard")]
    records = [wait_for_record(process) for process in processes]
    counts = {record["run_id"]: record["counts"] for record in records}
    # Complete runs rarely switch the views simultaneously, so concurrent rollbacks provoke the race.
    for _ in range(5):
        (first_size, first), (second_size, second) = read_views(reader)
        assert (first_size, second_size, first) == (
            counts[first]["neighbors"],
            counts[first]["recommendations"],
            second,
        )
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda run_id: reader.call_api("rollback", run_id), counts))


def test_run_succeeds_under_spark_submit(cluster, reader):
    import pyspark

    submit = [Path(pyspark.__file__).parent / "bin/spark-submit", "--master", cluster.master]
    submit += [
        "--conf",
        f"spark.hadoop.hive.metastore.uris={cluster.metastore}",
        ROOT / "ssnm_sql/__main__.py",
    ]
    arguments = [
        "run",
        "--engine",
        "spark",
        "--input",
        "spark_catalog.shop.orders",
        "--where",
        "month >= '2024-02'",
    ]
    arguments += ["--schema", f"spark_catalog.{reader.schema}", "--json"]
    application_count = len(cluster.get_status()["completedapps"])
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable}
    process = subprocess.run(
        [*submit, *arguments], cwd=reader.directory, env=environment, capture_output=True, text=True, check=False
    )
    assert process.returncode == 0, process.stdout[-2000:]
    assert len(cluster.get_status()["completedapps"]) == application_count + 1
    assert (
        read_views(reader)[0][0] == json.loads(process.stdout[process.stdout.index("{") :])["counts"]["neighbors"] > 0
    )


def test_driver_finds_hive_site_on_classpath(cluster, reader):
    """Simulate a YARN container, whose driver has zipped pyspark and no SPARK_HOME."""
    import pyspark

    setting = f"<property><name>hive.metastore.uris</name><value>{cluster.metastore}</value></property>"
    site = reader.write_file("classpath/hive-site.xml", f"<configuration>{setting}</configuration>")
    script = reader.write_file(
        "driver.py",
        "import os, pyspark, ssnm_sql.cli\n"
        "assert '.zip' in pyspark.__file__\n"
        "del os.environ['SPARK_HOME']\n"
        "ssnm_sql.cli.main()",
    )
    submit = [Path(pyspark.__file__).parent / "bin/spark-submit", "--driver-class-path", site.parent, script]
    process = subprocess.run(
        [*submit, "estimate", "shop.orders", "--engine", "spark", "--schema", reader.schema],
        cwd=reader.directory,
        env=os.environ | {"PYSPARK_PYTHON": sys.executable},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout[-2000:]
    assert "2,205" in process.stdout
