"""From a config to a plan: find its game, rules and entrants, and number its games."""
