"""The JSON that the live page polls for."""
