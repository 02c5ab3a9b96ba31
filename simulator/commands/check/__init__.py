"""`simulate check`: try a bot, or read a config, without running a tournament."""
