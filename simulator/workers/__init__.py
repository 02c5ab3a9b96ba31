"""Do jobs in other processes, and trace a hang or a crash to the bot that caused it."""
