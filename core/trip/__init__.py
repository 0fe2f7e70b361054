"""Each runner's trip: its metrics, events and comment."""
