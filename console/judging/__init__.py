"""Limits, baselines and scores: from measurements to an outcome."""
