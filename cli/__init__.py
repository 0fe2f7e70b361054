"""The `horace` command."""
