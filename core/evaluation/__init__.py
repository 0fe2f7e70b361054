"""Accuracy metrics and their confidence intervals."""
