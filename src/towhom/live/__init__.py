"""Live rooms: each message answered at once, from the past alone."""
