"""The database of graphs, jobs, runs, versions and keys. Bulk rows never go through it."""
