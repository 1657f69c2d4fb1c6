"""Turn any format's records into checked messages."""
