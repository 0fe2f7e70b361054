"""Builds dataset rows from a scored race."""
