"""What algorithms compute with: NetworKit, and compiled loops for what it lacks."""
