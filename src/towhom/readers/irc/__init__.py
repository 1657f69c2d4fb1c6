"""Read IRC logs."""
