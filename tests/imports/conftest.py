import io
import tarfile

import pytest

from tests.driving import START_SECONDS, answer

VERTICES = """id,label,name,age,size
1,person,Ann,31,tall
2,person,Bo,,short
3,company,Acme,,250
4,city,Oslo,,
"""
EDGES = """src,dst,label,since
1,2,likes,2019
1,3,likes,
2,4,likes,2021
3,4,based_in,
"""


class Importer:
    """Sends files, given by name, to one graph. Calling it insists on success."""

    def __init__(self, graph):
        self.graph = graph

    def send(self, files, **options):
        body = io.BytesIO()
        with tarfile.open(fileobj=body, mode="w") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        params = {"wait": START_SECONDS, "filename": "all.tar", **options}
        path = f"{self.graph.path}/imports"
        return self.graph.api.post(path, content=body.getvalue(), params=params)

    def __call__(self, files=None, **options):
        run = answer(self.send(files or {"v.csv": VERTICES, "e.csv": EDGES}, **options), 200)
        assert run["status"] == "succeeded", run["error"]
        return run

    def fault(self, files, **options):
        """The error of an import that must fail and change nothing."""
        before = self.tables()
        run = answer(self.send(files, **options), 200)
        assert run["status"] == "failed"
        assert self.tables() == before
        return run["error"]

    def tables(self):
        return {table["name"]: table for table in answer(self.graph.get("/tables"))["data"]}

    def sizes(self):
        return {name: table["row_count"] for name, table in self.tables().items()}

    def types(self, name):
        return {column["name"]: column["type"] for column in self.tables()[name]["columns"]}


@pytest.fixture
def load(graph):
    return Importer(graph)
