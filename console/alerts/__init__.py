"""Incidents, and the delivery of alerts."""
