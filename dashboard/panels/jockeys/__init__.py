"""Panels of the leaderboard and of a jockey's page."""
