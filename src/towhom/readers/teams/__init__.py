"""Read Microsoft Teams exports."""
