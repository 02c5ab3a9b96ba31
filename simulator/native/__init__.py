"""Plain Python objects as machine code: their attributes are packed, their methods compiled."""
