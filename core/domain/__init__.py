"""Races, trajectories, results and the schemas of the standard tables."""
