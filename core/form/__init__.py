"""Statistics across races: standard times, speed figures, pace, and the form of horses and stables."""
