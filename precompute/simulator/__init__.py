"""A simulated season in New York's format, with its ground truth, for the demo and the starter model."""

from horace.precompute.simulator.season import Season, simulate_season

__all__ = ["Season", "simulate_season"]
