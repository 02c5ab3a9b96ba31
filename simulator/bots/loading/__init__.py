"""From a user's file or object to a bot that any process can make."""
