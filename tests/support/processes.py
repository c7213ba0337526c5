"""The life of a server process that tests start: its folder, port, start and stop."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

NOBODY = 65534


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unprivileged():
    """Arguments for subprocess: database servers refuse to run as root."""
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


class Server:
    """A subclass gives `installation` (None when missing), `prepare`, `command` and `ping` (raises until it is up)."""

    name = ""
    stop_signal = "SIGTERM"
    drops_root = True

    def __init__(self):
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"qpi-{self.name.lower()}-"))
        try:
            if self.drops_root and unprivileged():
                os.chown(self.folder, NOBODY, NOBODY)
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def environment(self):
        return {}

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env={**os.environ, **self.environment()},
                **(unprivileged() if self.drops_root else {}),
            )
        deadline = time.monotonic() + 400
        while True:
            try:
                return self.ping()
            except Exception as error:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{self.name} did not start:\n{log.read_text()[-3000:]}") from error
                time.sleep(0.1)

    def stop(self):
        if self.process is None:
            return
        self.process.send_signal(getattr(signal, self.stop_signal))
        try:
            self.process.wait(60)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        self.start()
