"""Games as environments to train a bot in."""
