"""Says what went wrong on Spark, and what to change, in place of a Java stack trace."""

import re

from graphmill.errors import GraphmillError

_CAUSES = {
    r"OutOfMemoryError|exit(ed with)? code (52|137)": "Spark ran out of memory. Raise "
    "spark.executor.memory, or spark.driver.memory where the master is local.",
    r"No space left on device": "A disk of Spark's is full: an executor's own, or the data "
    "directory's. Free some space and try again.",
    r"StackOverflowError": "The graph has chains too long for GraphX. Use the default engine, or "
    "raise -Xss in spark.driver.extraJavaOptions and spark.executor.extraJavaOptions.",
    r"InvalidClassException": "The cluster runs another release of Spark than this worker's "
    "pyspark. Install the same one on both.",
    r"FileNotFoundException|Mkdirs failed|Permission denied": "Spark's executors cannot use the "
    "data directory. Mount it on their hosts at the same path, and run them as the same user.",
    r"JAVA_HOME is not set|bin/java: No such file|UnsupportedClassVersionError": "Spark needs "
    "Java 8, 11 or 17. Install it on this worker, or set JAVA_HOME.",
}
_THROWN = re.compile(r"\b\w+(?:Exception|Error): (.+)")


class SparkFailed(GraphmillError):
    pass


def explain(trace: str, otherwise: str = "It gave no reason.") -> SparkFailed:
    """From a Java stack trace or the end of the driver's output, whose last error is the cause."""
    for pattern, message in _CAUSES.items():
        if re.search(pattern, trace):
            return SparkFailed(message)
    return SparkFailed(f"Spark failed: {[otherwise, *_THROWN.findall(trace)][-1][:500]}")
