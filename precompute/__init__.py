"""The offline job: readers, the demo's simulator, and the steps that fill a snapshot."""
