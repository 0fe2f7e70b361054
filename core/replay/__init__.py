"""Frames, course geometry and trip charts for the race replay."""
