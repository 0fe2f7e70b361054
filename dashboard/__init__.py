"""The Dash app, a read-only view of a snapshot."""
