"""Rule kinds: their parameters, their SQL and their wording."""
