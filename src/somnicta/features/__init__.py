"""From samples to one row of features per epoch."""
