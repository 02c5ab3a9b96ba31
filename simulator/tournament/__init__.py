"""From a config to counts: who meets whom, playing it, and keeping it safe on disk."""
