"""Starts and stops a Hive metastore, a Spark master and two workers on loopback, from the jars in pyspark."""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pyspark

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
SPARK_BIN = Path(pyspark.__file__).parent / "bin"
HOST = "127.0.0.1"
WORKER_COUNT = 2
START_TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Cluster:
    """A local cluster whose tables, metadata, logs and PID files are in `directory`."""

    directory: Path
    # Added to every port, so that two clusters can run at the same time.
    port_offset: int = 0

    @property
    def ports(self) -> dict[str, int]:
        default_ports = {"metastore": 19083, "master": 17077, "master UI": 18080, "connect": 15002}
        return {name: port + self.port_offset for name, port in default_ports.items()}

    @property
    def master(self) -> str:
        return f"spark://{HOST}:{self.ports['master']}"

    @property
    def metastore(self) -> str:
        return f"thrift://{HOST}:{self.ports['metastore']}"

    @property
    def remote(self) -> str:
        return f"sc://{HOST}:{self.ports['connect']}"

    def list_processes(self) -> dict[str, psutil.Process]:
        """Return the running processes of the cluster by name. Their start times guard against reused PIDs."""
        processes = {}
        for pid_file in self.directory.glob("*.pid"):
            pid, start_time = json.loads(pid_file.read_text())
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                if abs(process.create_time() - start_time) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                    processes[pid_file.stem] = process
        return processes

    def start(self, *, with_connect: bool = False) -> None:
        """Start the services and load the sample. `with_connect` adds a Spark Connect server."""
        if self.list_processes():
            sys.exit("The cluster is already running. Stop it first.")
        for name, port in self.ports.items():
            if _is_listening(port) and (with_connect or name != "connect"):
                sys.exit(f"Port {port}, for the {name}, is in use. Free it, or pass --port-offset.")
        self.directory.mkdir(parents=True, exist_ok=True)
        try:
            self._start_services()
            self._load_sample()
            if with_connect:
                self._start_connect()
        except BaseException:
            self.stop()
            raise

    def _start_services(self) -> None:
        ports = self.ports
        self._spawn_process(
            "metastore",
            [sys.executable, SCRIPT_DIRECTORY / "metastore.py", ports["metastore"]],
            SPARK_CONF_DIR=str(SCRIPT_DIRECTORY),
        )
        master = ["org.apache.spark.deploy.master.Master", "--host", HOST, "--port", ports["master"]]
        self._spawn_process(
            "master",
            [SPARK_BIN / "spark-class", *master, "--webui-port", ports["master UI"]],
            SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false",
        )
        self._wait_until("master", lambda: _is_listening(ports["master"]))
        for number in range(1, WORKER_COUNT + 1):
            self.start_worker(number)
        self._wait_until("metastore", lambda: _is_listening(ports["metastore"]))
        self._wait_until(f"worker{WORKER_COUNT}", lambda: self.get_status().get("aliveworkers") == WORKER_COUNT)

    def start_worker(self, number: int) -> None:
        """Start the worker `number`, with one core and 3 GB of memory."""
        worker = [
            "org.apache.spark.deploy.worker.Worker",
            "--host",
            HOST,
            "--webui-port",
            0,
            "-c",
            1,
            "-m",
            "3g",
        ]
        self._spawn_process(
            f"worker{number}",
            [SPARK_BIN / "spark-class", *worker, "-d", self.directory / f"worker{number}", self.master],
        )

    def _build_client_arguments(self) -> list[str]:
        settings = {
            "spark.sql.catalogImplementation": "hive",
            "spark.hadoop.hive.metastore.uris": self.metastore,
            "spark.sql.warehouse.dir": self.directory / "tables",
            "spark.ui.enabled": "false",
        }
        return [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]

    def _load_sample(self) -> None:
        loader = self._spawn_process(
            "sample",
            [
                *(SPARK_BIN / "spark-sql", "--master", "local[1]", *self._build_client_arguments()),
                *("--conf", "spark.hadoop.hive.exec.dynamic.partition.mode=nonstrict"),
                *("--conf", "spark.sql.session.timeZone=UTC"),
                *(
                    "--hivevar",
                    f"sample={SCRIPT_DIRECTORY / 'sample' / 'ratings.csv'}",
                    "-f",
                    SCRIPT_DIRECTORY / "load_sample.sql",
                ),
            ],
        )
        if loader.wait(START_TIMEOUT_SECONDS):
            sys.exit(f"The sample did not load. See {self.directory / 'sample.log'}.")

    def _start_connect(self) -> None:
        self._spawn_process(
            "connect",
            [
                *(
                    SPARK_BIN / "spark-submit",
                    "--master",
                    "local[*]",
                    "--driver-memory",
                    "3g",
                    *self._build_client_arguments(),
                ),
                *("--conf", f"spark.connect.grpc.binding.address={HOST}"),
                *("--conf", f"spark.connect.grpc.binding.port={self.ports['connect']}"),
                *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"),
            ],
        )
        self._wait_until("connect", lambda: _is_listening(self.ports["connect"]))

    def get_status(self) -> dict[str, object]:
        """Return the JSON status of the master, or an empty dictionary if it does not respond."""
        with (
            suppress(OSError),
            build_opener(ProxyHandler({})).open(f"http://{HOST}:{self.ports['master UI']}/json/") as response,
        ):
            return dict(json.load(response))
        return {}

    def stop(self) -> None:
        """Terminate the processes of the cluster, and kill those that do not exit."""
        processes = []
        for process in self.list_processes().values():
            with suppress(psutil.NoSuchProcess):
                processes += [*process.children(recursive=True), process]
        for send_signal in (psutil.Process.terminate, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    send_signal(process)
            processes = psutil.wait_procs(processes, timeout=15)[1]
        for pid_file in self.directory.glob("*.pid"):
            pid_file.unlink()

    def _spawn_process(self, name: str, command: list[object], **variables: str) -> subprocess.Popen[bytes]:
        environment = os.environ | {"SPARK_LOCAL_IP": HOST, "SPARK_HOME": str(SPARK_BIN.parent), **variables}
        environment.setdefault("PYSPARK_PYTHON", sys.executable)
        with (self.directory / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.directory / f"{name}.pid").write_text(
            json.dumps([process.pid, psutil.Process(process.pid).create_time()])
        )
        return process

    def _wait_until(self, name: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not is_ready():
            if name not in self.list_processes() or time.monotonic() > deadline:
                sys.exit(f"The {name} did not start. It needs Java 17 or later. See {self.directory / name}.log.")
            time.sleep(0.3)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("start", "stop", "status"))
    parser.add_argument(
        "--home", type=Path, default=SCRIPT_DIRECTORY / "cluster", help="directory for tables, metadata and logs"
    )
    parser.add_argument("--port-offset", type=int, default=0)
    parser.add_argument("--connect", action="store_true", help="also start a Spark Connect server")
    options = parser.parse_args()
    cluster = Cluster(options.home.resolve(), options.port_offset)
    if options.action == "start":
        cluster.start(with_connect=options.connect)
        print("The sample is in shop.orders.")
        print(f"Use: --engine spark --master {cluster.master} --metastore {cluster.metastore}")
        if options.connect:
            print(f"Or: --engine spark --remote {cluster.remote}")
    elif options.action == "stop":
        cluster.stop()
        print("Stopped.")
    else:
        print(", ".join(sorted(cluster.list_processes())) or "Not running.")


if __name__ == "__main__":
    main()
