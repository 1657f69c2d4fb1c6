"""Train W2W and its baselines."""
