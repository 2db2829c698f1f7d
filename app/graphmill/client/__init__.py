"""The Python client. Importing it loads neither pyarrow nor pandas."""

from graphmill.client.builder import GraphBuilder
from graphmill.client.client import Client
from graphmill.client.failures import RunFailed, Unreachable
from graphmill.client.graphs import Graph
from graphmill.client.jobs import Job
from graphmill.client.runs import Run
from graphmill.client.tables import Table
from graphmill.client.transforms import Transform
from graphmill.errors import Conflict, GraphmillError, Invalid, NotFound, NotReady

__all__ = [
    "Client",
    "Conflict",
    "Graph",
    "GraphBuilder",
    "GraphmillError",
    "Invalid",
    "Job",
    "NotFound",
    "NotReady",
    "Run",
    "RunFailed",
    "Table",
    "Transform",
    "Unreachable",
]
