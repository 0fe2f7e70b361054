"""Page definitions and the context in which a page renders."""
