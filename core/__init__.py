"""The racing logic, the standard tables and the snapshot format."""
