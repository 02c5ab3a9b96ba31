"""Users' code: loading it, finding what it can change, seating it, and telling its faults."""
