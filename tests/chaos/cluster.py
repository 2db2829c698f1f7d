"""An instance of three processes, and the killing and restarting of its parts."""

import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.driving import START_SECONDS, Server, eventually
from tests.processes import Worker, descendants, run_processes, status

SETTINGS = {"lease_seconds": 2, "retry_seconds": 0.05, "keep_versions": 3, "shutdown_seconds": 0}


class Cluster:
    """A server that only serves, one that also works, and a worker."""

    def __init__(self, folder, database_url, postgresql):
        self.api = Server(folder, database_url=database_url, run_slots=0, **SETTINGS)
        self.server = Server(folder, database_url=database_url, run_slots=2, **SETTINGS)
        self.server.log = folder / "second-server.log"
        self.worker = Worker(self.api, run_slots=2)
        self.members = {"api": self.api, "server": self.server, "worker": self.worker}
        self.kills, self.pids = Counter(), set()
        self._postgresql = postgresql
        self._restarts, self._pool = {}, ThreadPoolExecutor(3)

    def __enter__(self):
        for member in self.members.values():
            member.start()
        # A first start compiles kernels, for longer than a client waits for a run.
        eventually(lambda: run_processes(self.worker), START_SECONDS)
        return self

    def __exit__(self, *_):
        self._pool.shutdown()
        for member in self.members.values():
            member.stop()

    def kill_one(self, random):
        """Whether there was one to kill, of the kind that was drawn."""
        kinds = ["api", "server", "server", "worker", "worker", "run", "run", "run", "forkserver"]
        kind = random.choice(kinds + ["postgresql"] * bool(self._postgresql))
        up = [name for name in self.members if self._is_up(name)]
        for name in up:
            self.pids.update(descendants(self.members[name].process.pid))
        if kind == "postgresql":
            # A process that starts while it is down exits, for its supervisor to try again.
            self.settle()
            self._postgresql.stop()
            self._postgresql.start()
        elif kind in self.members:
            # One server stays up and one process starts at a time, so that the load never pauses.
            if len(up) < len(self.members) or not self._can_spare(self.members[kind]):
                return False
            self.members[kind].stop(signal.SIGKILL)
            self._restarts[kind] = self._pool.submit(self.members[kind].start)
        elif not self._kill_below(random, kind, [name for name in up if name != "api"]):
            return False
        self.kills[kind] += 1
        return True

    def settle(self):
        for restart in self._restarts.values():
            restart.result()

    def _can_spare(self, member):
        """Another must be ready for runs, or a slow machine would never get to finish one."""
        return any(run_processes(other) for other in self.members.values() if other is not member)

    def _is_up(self, name):
        if name in self._restarts and not self._restarts[name].done():
            return False
        self._restarts.pop(name).result() if name in self._restarts else None
        assert self.members[name].process.poll() is None, f"{name} ended by itself"
        return True

    def _kill_below(self, random, kind, names):
        """A process of a run, or its parent, is killed while it is at work."""
        member = self.members[random.choice(names)]
        if kind == "forkserver" and not self._can_spare(member):
            return False
        deadline = time.monotonic() + 0.3
        while time.monotonic() < deadline:
            busy = [pid for pid in run_processes(member) if status(pid)[0] in "RD"]
            if busy and any((member.data_dir / "scratch").iterdir()):
                pid = random.choice(busy)
                pid = status(pid)[1] if kind == "forkserver" else pid
                if pid in descendants(member.process.pid):
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                        return True
            time.sleep(0.002)
        return False
