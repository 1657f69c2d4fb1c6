"""Trains the gate of the default model."""
