"""Questions that are settled by playing no more games than it takes."""

MARGIN = 0.001  # by default
SIZES = 2, 3, 4  # the tables that `balance` takes by default
