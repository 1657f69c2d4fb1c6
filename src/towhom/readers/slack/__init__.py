"""Read Slack exports."""
