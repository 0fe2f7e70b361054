"""A linear head on embeddings of pre-race photographs, and its validation."""
