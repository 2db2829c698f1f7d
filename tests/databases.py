"""A PostgreSQL server of the tests' own, from the programs that are installed."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


def postgresql_programs():
    """Their folder, or None. Debian keeps them off the PATH."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(program).resolve().parent for program in found if program), None)


class Postgresql:
    def __init__(self):
        self._programs, self._numbers = postgresql_programs(), itertools.count()
        self.password = secrets.token_hex(12)
        # PostgreSQL refuses to run as root, and no other user can enter pytest's folders.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="graphmill-postgresql-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]

    def __enter__(self):
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        options = "--username=graphmill --pwfile=password --auth=scram-sha-256 --encoding=UTF8"
        self._call("initdb", "data", "--no-sync", "--no-locale", *options.split())
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._call("pg_ctl", "start", "--pgdata=data", "--log=log", f"--options={options}")

    def stop(self):
        """As a crash would."""
        self._call("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")

    def new_database(self):
        """The URL of an empty database."""
        name = f"catalog_{next(self._numbers)}"
        self._call("createdb", "-h", "127.0.0.1", "-p", str(self._port), "-U", "graphmill", name)
        return f"postgresql://graphmill:{self.password}@127.0.0.1:{self._port}/{name}"

    def _call(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            user=self._user,
            env={"PGPASSWORD": self.password, "LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
