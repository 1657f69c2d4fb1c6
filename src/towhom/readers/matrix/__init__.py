"""Read Matrix exports."""
