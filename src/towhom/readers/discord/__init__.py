"""Read Discord exports."""
