"""Spark as the tests configure it, and a standalone cluster on the loopback interface."""

import os
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.driving import eventually
from tests.processes import descendants

HOST = "127.0.0.1"
# Tiny graphs end before a JVM's best compiler and collector would pay off.
_QUICK = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_SETTINGS = {
    "spark.driver.extraJavaOptions": _QUICK,
    "spark.executor.defaultJavaOptions": _QUICK,
    "spark.executor.memory": "512m",
    "spark.locality.wait": "0",
    "spark.sql.shuffle.partitions": "2",
}


def spark_environment(folder):
    """The variables that give Spark's processes the tests' settings."""
    lines = [f"{name} {value}\n" for name, value in _SETTINGS.items()]
    (folder / "spark-defaults.conf").write_text("".join(lines))
    return {"SPARK_CONF_DIR": str(folder), "SPARK_LOCAL_IP": HOST, "SPARK_LOCAL_HOSTNAME": HOST}


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def java_processes(pid, main_class):
    """Those under a process whose command names this class."""
    found = []
    for child in descendants(pid):
        with suppress(OSError):
            words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
            if words[0].endswith("java") and "-Xmx128m" not in words:
                found += [child] * any(word.endswith(main_class) for word in words)
    return found


class Standalone:
    """A master, and two workers with one core each."""

    def __init__(self, folder):
        self._folder, self._port, self._processes = folder, free_port(), []
        self.url = f"spark://{HOST}:{self._port}"

    def __enter__(self):
        try:
            self._start("master", "master.Master", "--port", self._port)
            self._await("master", "New state: ALIVE")
            for name in ("one", "two"):
                room = "--cores", 1, "--memory", "512m", "--work-dir", self._folder / name
                self._start(name, "worker.Worker", *room, self.url)
            for name in ("one", "two"):
                self._await(name, "Successfully registered with master")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self._processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def executors(self):
        workers = [process.pid for process in self._processes[1:]]
        return [pid for worker in workers for pid in java_processes(worker, "ExecutorBackend")]

    def _start(self, name, role, *arguments):
        import pyspark

        home = Path(pyspark.__file__).parent
        command = [home / "bin/spark-class", f"org.apache.spark.deploy.{role}", "--host", HOST]
        variables = {"SPARK_HOME": home, "SPARK_LOCAL_DIRS": self._folder}
        with (self._folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [*command, "--webui-port", "0", *map(str, arguments)],
                env={**os.environ, **variables, "SPARK_DAEMON_JAVA_OPTS": _QUICK},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)

    def _await(self, name, words):
        eventually(lambda: words in (self._folder / f"{name}.log").read_text(), 120)
