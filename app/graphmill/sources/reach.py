"""Decides whether a source may read what it names. Every refresh asks again."""

from graphmill.allowed_folder import AllowedFolder
from graphmill.errors import Forbidden, choices, quoted
from graphmill.places import FolderPlace
from graphmill.settings import Settings
from graphmill.sources.buckets import BucketPlace
from graphmill.sources.connections import Bucket, Database, read_connections
from graphmill.sources.definition import S3, SourceDefinition
from graphmill.sources.inputs import Input
from graphmill.sources.patterns import Files, Place
from graphmill.sources.queries import Query

_WHO_ALLOWS = "The operator allows them in GRAPHMILL_CONNECTIONS_FILE"


def input_of(settings: Settings, source: SourceDefinition, only_graph: str | None) -> Input:
    """`only_graph` is given for a source that a key limited to some graphs has set."""
    if source.files is None:
        return _query(settings, source, only_graph)
    find_place = _bucket if source.files.startswith(S3) else _folder
    return Files(find_place(settings, source.files, only_graph), source.files, source.marker)


def _folder(settings: Settings, files: str, only_graph: str | None) -> Place:
    allowed = AllowedFolder.of(settings, only_graph)
    allowed.resolve(files)
    base = f"{only_graph}/" if only_graph and f"{files}/".startswith(f"{only_graph}/") else ""
    return FolderPlace(allowed, base)


def _bucket(settings: Settings, files: str, only_graph: str | None) -> Place:
    connections = read_connections(settings, only_graph).items()
    buckets = {each.prefix: (name, each) for name, each in connections if isinstance(each, Bucket)}
    prefix = max(filter(f"{files}/".startswith, buckets), key=len, default=None)
    if prefix is None:
        raise Forbidden(
            f"{quoted(files)} is under no allowed prefix. {choices('', buckets)} "
            + _remedy(only_graph)
        )
    return BucketPlace(*buckets[prefix], prefix)


def _query(settings: Settings, source: SourceDefinition, only_graph: str | None) -> Query:
    assert source.connection is not None and source.query is not None
    connections = read_connections(settings, only_graph).items()
    databases = {name: each for name, each in connections if isinstance(each, Database)}
    if (name := source.connection) not in databases:
        raise Forbidden(
            f"'{name}' is not an allowed database. {choices(name, databases)} {_remedy(only_graph)}"
        )
    return Query(name, databases[name], source.query, settings.run_time_limit_seconds)


def _remedy(only_graph: str | None) -> str:
    return f"{_WHO_ALLOWS}, with `graphs = {only_graph}`." if only_graph else f"{_WHO_ALLOWS}."
