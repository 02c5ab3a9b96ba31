"""`play`: a person against bots."""
