"""Every read of a snapshot. Queries return plain data and import neither Dash nor Flask."""
