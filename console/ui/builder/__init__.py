"""The form in which a QPI is built."""
