"""The Incidents page, and the Alerts section of Administration."""
