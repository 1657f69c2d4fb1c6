"""Which earlier message a message answers: what the network sees, and how its scores are read."""
