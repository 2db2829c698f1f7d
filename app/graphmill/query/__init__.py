"""Reading tables online: lookups, selections, exports and the query dialect."""
