"""Connected components on Spark GraphX, in local mode, for a graph with integer keys."""

import os
import tempfile
import time
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet
from pyspark.sql import DataFrame, SparkSession

from benchmarks.servers import HOST
from benchmarks.workloads import Workload


def components(workload: Workload, repeats: int) -> tuple[list[float], pa.Table]:
    """The seconds that each load, compute and write took, and the (id, component_id) rows.

    The edges are already stored, as Parquet, and the JVM is already up: neither is timed.
    """
    (table,) = workload.tables
    with tempfile.TemporaryDirectory(dir=workload.root) as scratch:
        stored, result = Path(scratch, "edges.parquet"), Path(scratch, "components")
        options = csv.ConvertOptions(column_types=dict.fromkeys(table.header, pa.int64()))
        rows = csv.read_csv(workload.file(table), convert_options=options)
        parquet.write_table(rows, stored, row_group_size=2**20)
        del rows
        seconds = []
        with _session(scratch) as spark:
            for _ in range(repeats):
                start = time.perf_counter()
                edges = spark.read.parquet(str(stored)).select(*table.header[:2])
                _connect(spark, edges).write.parquet(str(result), mode="overwrite")
                seconds.append(time.perf_counter() - start)
                for cached in list(spark.sparkContext._jsc.getPersistentRDDs().values()):
                    cached.unpersist(True)
        return seconds, parquet.read_table(result)


def _session(scratch: str) -> SparkSession:
    os.environ["SPARK_LOCAL_IP"] = HOST
    settings = {
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.driver.memory": "8g",
        "spark.local.dir": scratch,
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master("local[*]")
    for name, value in settings.items():
        builder = builder.config(name, value)
    spark = builder.getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def _connect(spark: SparkSession, edges: DataFrame) -> DataFrame:
    """GraphX has no Python API, so this spells out what Scala would pass implicitly."""
    jvm = spark._jvm
    spark_package = jvm.org.apache.spark
    encoders = spark_package.sql.Encoders
    pairs = encoders.tuple(encoders.scalaLong(), encoders.scalaLong())
    integers = jvm.scala.reflect.ClassTag.Int()
    in_memory = spark_package.storage.StorageLevel.MEMORY_ONLY()
    tuples = getattr(edges._jdf, "as")(pairs).rdd()
    graph = spark_package.graphx.Graph.fromEdgeTuples(
        tuples, 0, jvm.scala.Option.empty(), in_memory, in_memory, integers
    )
    labelled = spark_package.graphx.lib.ConnectedComponents.run(graph, integers, integers)
    vertices = spark._jsparkSession.createDataset(labelled.vertices(), pairs)
    return DataFrame(vertices.toDF(), spark).toDF("id", "component_id")
