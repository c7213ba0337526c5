"""QPI Console: data-quality checks on a warehouse. What is named here is the Python API; the rest is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["ChecksFailed", "Outcome", "QpiError", "Report", "Result", "RuleResult", "check"]

if TYPE_CHECKING:
    from console.notebook import ChecksFailed, Outcome, QpiError, Report, Result, RuleResult, check
else:

    def __getattr__(name):
        """On first use, since every command imports this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("console.notebook"), name)

    def __dir__():
        return __all__
