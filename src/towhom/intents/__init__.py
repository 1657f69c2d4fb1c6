"""Intents and slots: what a network sees of a turn and its history, and how it is decoded."""
