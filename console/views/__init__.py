"""Every read that a door shows."""
