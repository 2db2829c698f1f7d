"""Runs that take data out: deleting rows by filter, and erasing vertices for good."""
