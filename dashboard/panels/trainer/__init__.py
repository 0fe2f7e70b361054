"""Panels of the trainer and stables pages."""
