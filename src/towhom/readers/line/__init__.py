"""Read LINE's chat histories."""
