"""A throw-away PostgreSQL server on loopback. It needs no pytest, so drills and benchmarks can use it too."""

import shutil
import subprocess
import uuid
from pathlib import Path

from tests.support.processes import Server, unprivileged


class PostgresServer(Server):
    """`with PostgresServer() as server: url = server.create_database()`. `restart()` keeps the port and the data."""

    name = "PostgreSQL"
    stop_signal = "SIGINT"  # fast shutdown: does not wait for clients

    @staticmethod
    def installation():
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
        found = debian[-1] if debian else shutil.which("initdb")
        return found and Path(found).resolve().parent

    def url(self, database="postgres"):
        return f"postgresql+psycopg://postgres@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        import psycopg

        return psycopg.connect(self.url(database).replace("+psycopg", ""), autocommit=True, connect_timeout=10)

    def create_database(self):
        name = f"db_{uuid.uuid4().hex[:12]}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def drop_database(self, url):
        with self.connect() as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")

    def prepare(self):
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        command = [self.installation() / "initdb", *options, self.folder / "data"]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, **unprivileged())

    def command(self):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "full_page_writes": "off",
            "max_connections": 200,
            "timezone": "Pacific/Auckland",  # so that code which trusts the server's zone fails its tests
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [self.installation() / "postgres", "-D", self.folder / "data", *options]

    def ping(self):
        self.connect().close()
