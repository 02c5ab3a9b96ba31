"""Answers with no sampling error, for two players: best play, and two bots' chances."""
