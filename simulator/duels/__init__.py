"""Questions that are settled by playing no more games than it takes."""
