"""`make bench`, or `make bench ONLY="peers growth"` for those whose module or name holds one of the words."""

import inspect
import logging
import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path


def benchmarks():
    """Each generator function of this folder that takes a `folder` and nothing else."""
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        module = import_module(f"{__package__}.{path.stem}")
        for name, function in vars(module).items():
            is_own = inspect.isgeneratorfunction(function) and function.__module__ == module.__name__
            if is_own and name[0] != "_" and list(inspect.signature(function).parameters) == ["folder"]:
                yield f"{path.stem}.{name}", function


def main(words):
    chosen = [function for name, function in benchmarks() if not words or any(word in name for word in words)]
    if not chosen:
        sys.exit(f"No such benchmark. Choose from: {', '.join(name for name, _ in benchmarks())}.")
    logging.disable(logging.WARNING)  # of alerts to owners who have no channel
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    for benchmark in chosen:
        with tempfile.TemporaryDirectory(prefix="qpi-bench-") as folder:
            for each in benchmark(Path(folder)):
                print(
                    f"| {each.work} | {each.measured} | {each.target} | {'met' if each.met else '**missed**'} |",
                    flush=True,
                )


main(sys.argv[1:])
