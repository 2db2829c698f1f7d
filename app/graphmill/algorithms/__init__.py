"""Graph algorithms: their declarations, and how one is checked, estimated, run and explained."""
