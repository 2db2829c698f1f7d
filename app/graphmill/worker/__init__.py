"""Executes runs in child processes, and fires schedules."""
