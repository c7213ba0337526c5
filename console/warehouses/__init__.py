"""Read-only connections, one small adapter per engine."""
