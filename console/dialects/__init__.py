"""The few expressions in which engines differ."""
