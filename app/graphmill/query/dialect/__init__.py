"""Graph Compute's query dialect: a subset of Gremlin, run on whole batches at a time."""
