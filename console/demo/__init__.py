"""A generated retail warehouse, with its QPIs and their history."""
