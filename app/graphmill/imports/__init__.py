"""Bulk loading of files into tables."""
