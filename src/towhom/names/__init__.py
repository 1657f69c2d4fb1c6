"""Who is named in a message, and whether they are spoken to or spoken about."""
