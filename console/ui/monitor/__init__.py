"""The sections of the Monitor."""
