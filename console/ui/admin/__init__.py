"""The sections of the Administration page."""
