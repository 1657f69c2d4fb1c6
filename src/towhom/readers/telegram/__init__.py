"""Read Telegram exports."""
