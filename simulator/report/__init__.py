"""Results for people: the terminal, exports, charts and the report."""
