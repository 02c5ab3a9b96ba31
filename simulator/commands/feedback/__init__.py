"""`feedback`: a page for each hand-in of a stored run."""
