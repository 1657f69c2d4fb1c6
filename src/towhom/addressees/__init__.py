"""Whom a message is for."""
