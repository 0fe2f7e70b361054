"""The inputs of the forecast models: one module for each family, and their metadata in `catalogue`."""
