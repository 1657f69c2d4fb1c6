"""Read Zoom's meeting chats."""
