"""Programs of logical rules, from their text to the tables that they derive."""
