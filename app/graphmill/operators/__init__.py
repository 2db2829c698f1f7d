"""Table operators and SQL Pregel: the steps of a transform job, on Arrow columns."""
