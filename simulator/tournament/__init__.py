"""From a plan to counts: hand its games out as jobs, and gather what comes back."""
