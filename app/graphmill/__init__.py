"""Graphmill: load a graph, schedule algorithms over it, and query the results."""
