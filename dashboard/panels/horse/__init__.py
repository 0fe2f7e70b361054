"""Panels of a horse's page."""
