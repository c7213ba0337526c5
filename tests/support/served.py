"""A real `qpi serve` on a free port, with a store of its own."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from console.actions import accounts
from console.context import Context, open_context
from console.settings import load_settings
from console.views.accounts import users
from tests.support.stores import ADMIN

QPI = str(Path(sys.executable).with_name("qpi"))


@dataclass
class Served:
    url: str
    """Where it says it is: its `public_url`, if it has one."""
    context: Context
    """On the same store, for a test to call actions and views with."""
    process: subprocess.Popen
    folder: Path

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    @property
    def own_url(self):
        """Where it listens, whatever is in front of it."""
        return re.findall(r"(?:is|listens) at (http\S+)", self.log)[-1]

    def link(self, name="ada", role="admin", page="/"):
        """A fresh address that signs in that user, made if need be, and leads to that page."""
        if name not in [user.name for user in users(self.context, ADMIN)]:
            accounts.add_user(self.context, ADMIN, name, role, None)
        token = accounts.make_link(self.context, ADMIN, name)
        return str(httpx.URL(f"{self.url}/session/link", params={"token": token, "next": page}))

    def token(self, role="admin"):
        return accounts.add_token(self.context, ADMIN, f"{role}-{time.monotonic_ns()}", role)


@contextmanager
def serving(folder, *flags, warehouse=None, settings="", worker=True, store=None, port=0, confined=False):
    """`settings` is the text of its qpi.toml. The store is `folder / "qpi.db"` unless given, and may already exist.

    A `confined` server is stopped from calling any other host, and an attempt fails the test.
    """
    folder = Path(folder)
    if settings or not (folder / "qpi.toml").exists():
        (folder / "qpi.toml").write_text(settings)
    given = {"store": store and str(store), "warehouse": warehouse and str(warehouse)}
    program = [sys.executable, "-P", Path(__file__).with_name("confined.py")] if confined else [QPI]
    command = [*program, "serve", "--port", str(port), *flags, *([] if worker else ["--no-worker"])]
    command += [word for name, value in given.items() if value for word in (f"--{name}", value)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("QPI_")}
    with (folder / "serve.log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        url = _announced(process, folder / "serve.log")
        context = open_context(load_settings(folder / "qpi.toml", **given, environ=environment))
        try:
            yield Served(url, context, process, folder)
        finally:
            context.store.close()
    finally:
        process.terminate()
        try:
            process.wait(60)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
    logged = (folder / "serve.log").read_text()
    assert "OUTSIDE CALL" not in logged, logged


def _announced(process, log):
    """It listens before it says so, and a request waits in the socket's queue until it is ready."""
    deadline = time.monotonic() + 120
    while not (found := re.search(r"QPI Console is at (\S+)\n.*Ctrl", log.read_text(), re.DOTALL)):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"qpi serve did not start:\n{log.read_text()[-3000:]}")
        time.sleep(0.05)
    return found[1]
