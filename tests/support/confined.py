"""The `qpi` command, with every look-up of or connection to another host refused before it is made, and reported."""

import sys

_LOCAL = ("127.0.0.1", "::1", "localhost", "0.0.0.0", None)
_LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def _refuse_outside(event, arguments):
    if event in _LOOK_UPS:
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if (host.decode() if isinstance(host, bytes) else host) not in _LOCAL:
        print(f"OUTSIDE CALL: {event} {host}", file=sys.stderr, flush=True)
        raise PermissionError(event)


if __name__ == "__main__":
    sys.addaudithook(_refuse_outside)
    from console.cli.app import main

    main()
