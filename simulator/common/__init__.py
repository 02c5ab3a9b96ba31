"""What every layer may use: files, paths, the cache and the words of messages."""
