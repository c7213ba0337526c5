"""What may be sent to a warehouse."""
