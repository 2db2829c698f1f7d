"""Immutable, memory-mapped segments: the files that every table is made of."""
