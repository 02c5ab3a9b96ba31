"""Rules of thumb for a race, which a person can learn by heart."""
