"""A bot in a seat: compiled, from remembered answers, or in Python."""
