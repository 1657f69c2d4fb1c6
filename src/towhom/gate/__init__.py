"""Whether a message is for the one who listens: rules where it is certain, a network elsewhere."""
