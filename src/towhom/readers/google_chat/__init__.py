"""Read Google Chat, as Google Takeout exports it."""
