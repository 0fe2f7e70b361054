"""Panels of the pace page."""
