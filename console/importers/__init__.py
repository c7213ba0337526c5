"""Other tools' files, turned into definitions."""
