"""QPI Console: data-quality checks on a warehouse."""
