"""Timing rivals in turns, so that a busy moment of the machine hits them all alike."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

QPI = Path(sys.executable).with_name("qpi")
# Linux counts what a child shared with its parent at the fork into its peak, so a small process starts it.
_LAUNCH = """
import os, subprocess, sys, time
started = time.perf_counter()
usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2]
print(time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"


def process_cost(command, **environment):
    launch = [sys.executable, "-S", "-c", _LAUNCH, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, env=os.environ | environment, check=True)
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    assert output, done.stderr
    return Cost(*map(float, figures.split()), output)


def best_processes(*commands, rounds=5, **environment):
    costs = [[process_cost(command, **environment) for command in commands] for _ in range(rounds)]
    return [min(each, key=lambda cost: cost.seconds) for each in zip(*costs, strict=True)]


def best_seconds(*functions, rounds=5):
    def seconds(function):
        started = time.perf_counter()
        function()
        return time.perf_counter() - started

    return [min(each) for each in zip(*[list(map(seconds, functions)) for _ in range(rounds)], strict=True)]
