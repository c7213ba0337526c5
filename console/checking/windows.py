"""The rows of a dataset that one run judges."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from console.dialects.syntax import Expr
from console.model.results import Bounds


@dataclass(frozen=True)
class Window:
    condition: Expr | None = None
    """None for all rows."""

    start: datetime | None = None
    """Of the batch."""
    earlier: tuple[datetime, ...] = ()
    """The starts of the batches before it, oldest first, as far as the rules look back."""

    bounds: Bounds | None = None
    bounds_sql: Mapping[str, str] = field(default_factory=dict)
    marker: str | None = None
    """The highest value of the incremental column among the rows."""
