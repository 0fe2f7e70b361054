"""Panels of the explain page."""
