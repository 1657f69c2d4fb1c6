"""Train intent models: CASA-NLU, its baselines, and the default preset round them."""
