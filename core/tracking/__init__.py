"""Courses and trajectories from position fixes. Points are complex numbers: east + i north, in metres."""
