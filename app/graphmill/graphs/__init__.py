"""Graph configs, their tables, and small writes."""
