"""The state of races in progress, which `horace live` writes and the web process reads."""
