"""Labelled data for training and scoring. Prediction never imports this."""
