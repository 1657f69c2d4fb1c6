"""Decide whether a message is for me: by rules where that is certain, else by a network."""
