"""Drives a table's source, and plays the producer at each kind of place."""

import os
import secrets
import time
from datetime import datetime, timedelta, timezone

import pg8000.native
from sqlalchemy.engine import make_url

from tests.buckets import ACCESS_KEY, REGION
from tests.driving import START_SECONDS, answer, eventually


def day(ago=0):
    return datetime.now(timezone.utc).date() - timedelta(days=ago)


def soon(seconds=4):
    """A schedule that fires within so many seconds."""
    return {"daily_at": f"{datetime.now(timezone.utc) + timedelta(seconds=seconds):%H:%M:%S}"}


def edges(*sources):
    """A file with an edge from each of these vertices to vertex 0."""
    return "src,dst\n" + "".join(f"{source},0\n" for source in sources)


def section(name, **options):
    """One connection, as the file of them has it."""
    return f"[{name}]\n" + "".join(f"{option} = {value}\n" for option, value in options.items())


class Feed:
    def __init__(self, graph, table):
        self.graph, self.table, self.path = graph, table, f"/tables/{table}/source"

    def put(self, mode="replace", **definition):
        return self.graph.put(self.path, {"mode": mode, **definition})

    def set(self, mode="replace", **definition):
        return answer(self.put(mode, **definition))

    def refresh(self, expected="succeeded", **options):
        run = answer(self.graph.post(f"{self.path}/refreshes", wait=START_SECONDS, **options), 200)
        assert run["status"] == expected, run["error"] or run["reason"]
        return run

    def failure(self, **options):
        """The error of a refresh that must fail and leave the table as it was."""
        before = self.graph.get(f"/tables/{self.table}/versions").json()
        error = self.refresh("failed", **options)["error"]
        assert self.graph.get(f"/tables/{self.table}/versions").json() == before
        return error

    def runs(self):
        return answer(self.graph.get(f"{self.path}/refreshes"))["data"]

    def latest(self, is_wanted):
        return eventually(lambda: next(filter(is_wanted, self.runs()[:1]), None))

    def files(self):
        return sorted(file["name"] for file in answer(self.graph.get(f"{self.path}/files"))["data"])

    def sources(self):
        """What `edges` was given."""
        return sorted(int(row["src"].partition("#")[2]) for row in self.graph.rows(self.table))


class Folder:
    """One subfolder of the allowed folder. `place / name` is a name as a source gives it."""

    def __init__(self, allowed, name):
        self.path = allowed / name
        self.path.mkdir()

    def __truediv__(self, name):
        return f"{self.path.name}/{name}"

    def put(self, name, content=""):
        """It is dated a minute back, so that no refresh waits for it to settle."""
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(file, (time.time() - 60,) * 2)
        return file

    def remove(self, name):
        (self.path / name).unlink()


class Prefix:
    BUCKET = "lake"

    def __init__(self, store, name):
        self._store, self._path = store, f"{self.BUCKET}/{name}"
        store.files.create_dir(self.BUCKET)
        self.connection = {
            "url": f"s3://{self._path}",
            "region": REGION,
            "endpoint": store.endpoint,
            "access_key": ACCESS_KEY,
            "secret_key": store.secret_key,
        }

    def __truediv__(self, name):
        return f"s3://{self._path}/{name}"

    def put(self, name, content=""):
        self._store.put(f"{self._path}/{name}", content)

    def remove(self, name):
        self._store.files.delete_file(f"{self._path}/{name}")


class Database:
    """`run` acts as its owner. The role of `reader_url` may do anything to a table."""

    def __init__(self, owner_url):
        self.owner_url, self._address = owner_url, make_url(owner_url)
        self._role, self.password = f"reader_{self._address.database}", secrets.token_hex(8)
        reader = self._address.set(username=self._role, password=self.password)
        self.reader_url = reader.render_as_string(hide_password=False)

    def __enter__(self):
        options = self._address.translate_connect_args(username="user")
        self._connection = pg8000.native.Connection(**options)
        self.run = self._connection.run
        self.run(f"CREATE ROLE {self._role} LOGIN PASSWORD '{self.password}'")
        self.run(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {self._role}")
        return self

    def __exit__(self, *_):
        self._connection.close()

    def clear(self):
        self.run(
            "DROP TABLE IF EXISTS knows; CREATE TABLE knows (src bigint, dst bigint, day date)"
        )

    def add(self, *sources, ago=0):
        statement = "INSERT INTO knows SELECT unnest(CAST(:sources AS bigint[])), 0, :day"
        self.run(statement, sources=list(sources), day=day(ago))
