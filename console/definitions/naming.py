"""Names for QPIs that are made from other names."""

import re

from console.model import limits


def qpi_name(table: str, suffix: str = "") -> str:
    """A table may be called anything, and a QPI may not."""
    stem = re.sub(r"[^\w.-]+", "_", table).strip("_.-")[: limits.NAME_CHARACTERS - 20] or "table"
    return f"{stem}_{suffix}" if suffix else stem
