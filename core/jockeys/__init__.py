"""Jockey scores, the rating that is adjusted for the mount, and their validation."""
