"""Copies an instance while it serves, and makes a new one from the copy."""
