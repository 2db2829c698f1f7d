"""Runs an algorithm of GraphX's library, which has no Python API, by way of its Java classes."""

from graphmill.engines.spark.cluster import Cluster

_CHECKPOINTS = "graphx-checkpoints"
_TRIES = 3


def run_graphx(cluster: Cluster, edges: str, method: str, *arguments: int, wide: bool) -> None:
    """Store `found`, with the `value` of each `vertex` that an edge of the query `edges` touches.

    `method` is like `PageRank.run`. The values that it gives are `wide` if they have 64 bits.
    """
    from py4j.protocol import Py4JJavaError

    cluster.session.spark.sparkContext().setCheckpointDir(f"file:{cluster.folder / _CHECKPOINTS}")
    for tries_left in reversed(range(_TRIES)):
        try:
            return _run(cluster, edges, method, arguments, wide)
        except Py4JJavaError as error:
            # GraphX 3.3 deletes its checkpoints before its result is read, so an executor that is
            # lost just then takes with it what Spark cannot compute again.
            if not tries_left or _CHECKPOINTS not in str(error):
                raise


def _run(cluster: Cluster, edges: str, method: str, arguments: tuple[int, ...], wide: bool) -> None:
    """Spells out what Scala would pass implicitly."""
    jvm = cluster.session.jvm
    package, integers = jvm.org.apache.spark, jvm.scala.reflect.ClassTag.Int()
    encoders, level = package.sql.Encoders, package.storage.StorageLevel.MEMORY_AND_DISK()
    long = encoders.scalaLong()
    pairs = cluster.frame(f"SELECT src, dst FROM ({edges}) DISTRIBUTE BY src")
    tuples = getattr(pairs, "as")(encoders.tuple(long, long)).rdd()
    nothing = jvm.scala.Option.empty()
    graph = package.graphx.Graph.fromEdgeTuples(tuples, 0, nothing, level, level, integers)
    library, function = method.split(".")
    run = getattr(getattr(package.graphx.lib, library), function)
    vertices = run(graph, *arguments, integers, integers).vertices()
    rows = encoders.tuple(long, long if wide else encoders.scalaInt())
    found = cluster.session.spark.createDataset(vertices, rows)
    cluster.store("found", found.withColumnRenamed("_1", "vertex").withColumnRenamed("_2", "value"))
