"""Soda: SodaCL checks."""
