"""The database that knows graphs, tables, versions, jobs, runs and keys. Bulk rows are not in it."""
