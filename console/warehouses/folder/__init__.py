"""A folder of files as a warehouse, read by DuckDB."""

from console.warehouses.folder.adapter import connect

__all__ = ["connect"]
