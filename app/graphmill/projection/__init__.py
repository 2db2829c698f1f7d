"""The graph that a job sees: its selection of tables, filtered and numbered as arrays."""
