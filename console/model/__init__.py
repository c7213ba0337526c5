"""Frozen values for the words of the product. No I/O."""
