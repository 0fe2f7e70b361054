"""Panels of the accuracy page."""
