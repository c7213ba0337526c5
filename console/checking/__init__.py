"""Check one QPI, given a warehouse and its history. No store."""
