"""From feature rows to sleep stages."""
