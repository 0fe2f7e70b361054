"""Trains models and derives every per-race dataset from a snapshot's inputs."""
