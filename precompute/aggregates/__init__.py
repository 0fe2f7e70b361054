"""Datasets aggregated over a circuit's whole history."""
