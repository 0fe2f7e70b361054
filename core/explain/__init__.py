"""Summaries of a circuit's SHAP values: each feature's importance and direction, by stage."""
