"""Where the console is reached: the Host names and origins that are its own."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Site:
    host: str
    """The address that the server is bound to."""
    port: int
    public_url: str | None = None

    @property
    def is_private(self) -> bool:
        """Whether only this machine can reach it."""
        return _is_loopback(self.host) and not self.public_url

    @property
    def base_path(self) -> str:
        """ "/quality" behind a proxy under that sub-path, else ""."""
        return urlsplit(self.public_url or "").path.rstrip("/")

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return self.public_url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def public_origin(self) -> str | None:
        """As a browser spells it."""
        if not self.public_url:
            return None
        parts = urlsplit(self.public_url.lower())
        return f"{parts.scheme}://{parts.netloc.removesuffix(_DEFAULT_PORTS[parts.scheme])}"

    @property
    def uses_tls(self) -> bool:
        return self.url.lower().startswith("https:")

    def allows_host(self, header: str) -> bool:
        """Any other name could be a stranger's, pointed at this address to read the console from their page."""
        try:
            parts = urlsplit(f"//{header}")
            name, _ = parts.hostname, parts.port
        except ValueError:
            return False
        if not name or parts.netloc != header or "@" in header:
            return False
        if _is_loopback(name) or name in (self.host.lower(), urlsplit(self.public_url or "").hostname):
            return True
        return not _is_loopback(self.host) and (_address(name) is not None or name == socket.gethostname().lower())

    def allows_origin(self, origin: str, host: str) -> bool:
        same = origin in (f"http://{host}", f"https://{host}")
        downgraded = self.uses_tls and origin == str(self.public_origin).replace("https:", "http:", 1)
        return origin == self.public_origin or (same and not downgraded)


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"
