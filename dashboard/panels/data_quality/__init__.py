"""Panels that report what was loaded, repaired and rejected."""
