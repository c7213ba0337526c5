"""What a benchmark reports. A benchmark is a function of a scratch folder that yields these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    """With its unit, and the baseline it was measured beside."""
    target: str
    met: bool
