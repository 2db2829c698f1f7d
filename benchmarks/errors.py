"""The fault that ends one measure and lets the others go on."""


class BenchmarkError(Exception):
    """A tool is missing, or a server or a script failed. The message says which, and why."""
