"""Who may do what: access keys and their roles."""
