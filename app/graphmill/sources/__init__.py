"""Tables that fill themselves: from files in an allowed place, or from a query."""
