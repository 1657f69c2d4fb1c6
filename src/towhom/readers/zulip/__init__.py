"""Read Zulip exports."""
