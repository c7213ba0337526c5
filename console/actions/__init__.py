"""Every change: role check, validation, write and audit entry in one transaction."""
