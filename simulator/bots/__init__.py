"""Users' bots: finding, naming, importing, preparing and seating them."""
