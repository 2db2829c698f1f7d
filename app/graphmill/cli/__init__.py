"""The `graphmill` command."""
