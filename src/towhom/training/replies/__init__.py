"""Train and adapt the reply model."""
