"""The sections of a QPI's own page."""
