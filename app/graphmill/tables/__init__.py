"""Tables: segments on disk joined with their versions in the catalog."""
