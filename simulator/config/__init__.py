"""Read a config as people type it, and say exactly where it is wrong."""
