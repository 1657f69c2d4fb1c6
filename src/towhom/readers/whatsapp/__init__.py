"""Read WhatsApp exports."""
