"""The HTTP layer: snapshots for requests, authentication, the health check and static assets."""
