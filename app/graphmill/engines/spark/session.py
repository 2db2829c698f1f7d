"""Starts a Spark driver for one run, and ends it.

The driver is a JVM under the run's process, and exits once that process is gone, however it went.
Only SQL and GraphX run on it, so executors need no Python, and pyspark keeps no state here.
"""

import logging
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from graphmill.engines.spark.failures import SparkFailed, explain
from graphmill.errors import GraphmillError
from graphmill.parallel import thread_count
from graphmill.settings import Settings

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_EXIT_SECONDS = 5
_OUTPUT_BYTES = 1 << 16
# GraphX's plans nest more deeply with each round, and Spark walks them by recursion.
_STACK = "-Xss64m"
_DEFAULTS = {
    "spark.cleaner.periodicGC.interval": "2min",
    "spark.executor.extraJavaOptions": _STACK,
    "spark.graphx.pregel.checkpointInterval": "25",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    # Adaptive plans forget how cached edges are partitioned, and would shuffle them every round.
    "spark.sql.adaptive.enabled": "false",
    # A broadcast passes through the driver.
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.parquet.compression.codec": "none",
    "spark.ui.enabled": "false",
}
_LOCAL = {
    "spark.authenticate": "true",
    "spark.driver.bindAddress": _LOOPBACK,
    "spark.driver.host": _LOOPBACK,
}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    """Java objects: the root of all packages, and a `SparkSession`."""

    jvm: Any
    spark: Any

    def executors(self, active_only: bool = True) -> list[Any]:
        """The `ExecutorSummary` of each process that runs tasks."""
        found = self.spark.sparkContext().statusStore().executorList(active_only).toVector()
        return [each for each in map(found.apply, range(found.size())) if each.totalCores()]


@contextmanager
def start_session(folder: Path) -> Iterator[Session]:
    """The driver keeps its files in `folder`. Java's errors in the block become `SparkFailed`."""
    if find_spec("pyspark") is None:
        raise SparkFailed(
            "The spark engine is not installed on this worker. Install Java, and "
            "`pip install 'graphmill[spark]'`."
        )
    from py4j.protocol import Py4JJavaError

    master = Settings().spark_master
    _require_answer(master)
    with _driver(master, folder) as jvm:
        try:
            session = _connect(jvm, master)
            yield session
            _report_executors(session)
        except Py4JJavaError as error:
            _log.warning("Spark reported: %s", str(error)[:2000])
            raise explain(str(error)) from None


def _require_answer(master: str) -> None:
    """Spark itself would try for a minute. Of several masters, one is enough."""
    if not master.startswith("spark://"):
        return
    for address in master.removeprefix("spark://").split(","):
        host, _, port = address.rpartition(":")
        try:
            return socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        except (OSError, OverflowError, ValueError) as error:
            reason = error
    raise SparkFailed(
        f"No Spark master answers at {master} ({reason}). Start it, or correct "
        "GRAPHMILL_SPARK_MASTER, which takes the form spark://host:7077."
    )


@contextmanager
def _driver(master: str, folder: Path) -> Iterator[Any]:
    from pyspark import SparkConf
    from pyspark.java_gateway import launch_gateway

    # Wherever else its files were, nothing would remove them after a cancel.
    os.environ["SPARK_LOCAL_DIRS"] = "."
    # These are read before Java starts, and give way to spark-defaults.conf.
    os.environ.setdefault("SPARK_SUBMIT_OPTS", f"{_STACK} -Djava.io.tmpdir=.")
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
        os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{512 * max(thread_count(), 2)}m")
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    conf = SparkConf(loadDefaults=False).setMaster(master).setAppName(f"graphmill {folder.name}")
    before = os.times()
    with (folder / "driver.log").open("wb") as output:
        options = {"stdout": output, "stderr": subprocess.STDOUT, "cwd": folder}
        try:
            gateway = launch_gateway(conf, options)
        except RuntimeError:
            raise _lost(folder) from None
    try:
        yield gateway.jvm
    except Exception as error:
        # py4j has many ways to fail once its JVM is gone.
        if isinstance(error, GraphmillError) or _is_alive(gateway.proc):
            raise
        raise _lost(folder) from error
    finally:
        gateway.shutdown()
        # A master ends the executors of a driver that is gone, and its files are all in `folder`.
        gateway.proc.kill()
        gateway.proc.communicate()
        _report("Spark's driver", sum(os.times()[2:4]) - sum(before[2:4]))


def _connect(jvm: Any, master: str) -> Session:
    conf = jvm.SparkConf()
    for name, value in (_DEFAULTS | (_LOCAL if master.startswith("local") else {})).items():
        conf.setIfMissing(name, value)
    session = Session(jvm, jvm.SparkSession.builder().config(conf).getOrCreate())
    context = session.spark.sparkContext()
    context.setLogLevel("ERROR")
    _log.info("Spark application %s waits for executors on %s.", context.applicationId(), master)
    while not session.executors():
        if context.isStopped():
            raise SparkFailed(
                f"The Spark master at {master} refused the run, or its executors could not "
                "start. They must be able to reach this worker; their logs have the cause."
            )
        time.sleep(0.1)
    return session


def _report_executors(session: Session) -> None:
    memory = sum(each.memoryUsed() for each in session.executors()) / 2**20
    disk = sum(each.diskUsed() for each in session.executors()) / 2**20
    _log.info("Spark's cache holds %.0f MB in memory and %.0f MB on disk.", memory, disk)
    remote = [each for each in session.executors(active_only=False) if each.id() != "driver"]
    if remote:
        lost = sum(not each.isActive() for each in remote)
        seconds = sum(each.totalDuration() for each in remote) / 1000
        _report(f"Spark's executors ({len(remote)}, of which {lost} lost)", seconds)


def _report(who: str, seconds: float) -> None:
    """The run's log has the line, and its usage the seconds."""
    _log.info("%s took %.1f s of CPU.", who, seconds, extra={"cpu_seconds": seconds})


def _is_alive(process: "subprocess.Popen[bytes]") -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_SECONDS)
    return process.returncode is None


def _lost(folder: Path) -> SparkFailed:
    with (folder / "driver.log").open("rb") as output:
        output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_BYTES, 0))
        text = output.read().decode(errors="replace")
    return explain(text, "its driver ended, perhaps killed by a system that was out of memory.")
