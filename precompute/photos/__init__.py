"""From a user's photographs to stored thumbnails, embeddings and scores. It needs the `photos` extra."""
