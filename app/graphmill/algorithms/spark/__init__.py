"""The steps of built-in algorithms that touch every edge, as Spark runs them."""
