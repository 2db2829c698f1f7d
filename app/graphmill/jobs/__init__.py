"""Job definitions, their schedules, and what a run of one does."""
