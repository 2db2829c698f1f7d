"""Times Graphmill over HTTP beside the scripts that it replaces. See `python -m benchmarks -h`."""
