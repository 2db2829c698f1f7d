"""Imports of a whole graph, from files in which each vertex and edge has a label."""
