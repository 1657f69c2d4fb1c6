"""What only one app's reader needs. The readers themselves are in `formats`."""
