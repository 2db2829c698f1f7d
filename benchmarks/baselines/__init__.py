"""What a capable user would write without Graphmill. Nothing here imports it."""
