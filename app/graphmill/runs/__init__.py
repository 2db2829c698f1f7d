"""The one queue that imports, jobs and housekeeping go through."""
