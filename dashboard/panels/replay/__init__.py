"""Panels of the race, card and ride pages."""
