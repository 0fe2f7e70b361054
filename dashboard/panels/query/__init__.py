"""The controls and results of the query page."""
