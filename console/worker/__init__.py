"""The scheduler and the worker loop: claim, check, record."""
