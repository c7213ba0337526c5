"""What the warehouses on disk share."""

from pathlib import Path

from console.model.errors import WarehouseUnavailable

Stamp = tuple[int, int, int]


def stamp(path: Path) -> Stamp:
    """Changes when the file does."""
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def existing_file(path: Path) -> Path:
    if not path.is_file():
        raise WarehouseUnavailable("there is no such file or folder. Check the path.")
    return path.resolve()


def held_by_loader() -> WarehouseUnavailable:
    return WarehouseUnavailable(
        "another program has it locked for writing. Run again when that is done, or give the QPI retries."
    )
