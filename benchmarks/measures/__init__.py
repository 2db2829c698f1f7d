"""The experiments. Each one yields rows of the report."""
