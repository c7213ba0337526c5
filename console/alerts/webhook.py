"""A JSON webhook, signed where it has a secret."""

import hashlib
import hmac
import json
import time
from collections.abc import Mapping
from typing import Any

from console.alerts import web
from console.settings import ChannelSettings


def send(channel: ChannelSettings, alert: Mapping[str, Any]) -> None:
    body = json.dumps(alert).encode()
    headers = {"Content-Type": "application/json", "User-Agent": "qpi-console", "X-QPI-Id": alert["id"]}
    if channel.secret:
        # The time is signed too, so that a receiver can refuse a replay.
        stamp = str(int(time.time()))
        digest = hmac.new(channel.secret.encode(), f"{stamp}.".encode() + body, hashlib.sha256).hexdigest()
        headers |= {"X-QPI-Timestamp": stamp, "X-QPI-Signature": f"sha256={digest}"}
    web.request("POST", str(channel.webhook), content=body, headers=headers)
