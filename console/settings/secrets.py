"""Finding the secrets in addresses, and hiding them in text."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

HIDDEN = "***"

# These also know what is no URL of ours, such as `jdbc:...` or `host=db password=...`: its error would show it.
URL_PASSWORD = re.compile(r"^\s*[\w+.:-]+:/+[^/:]*:(.*)@", re.DOTALL)
_URL_OPTION = re.compile(r"[?&;\s][\w.-]*(?:pass|pwd|secret|token|key|credential|odbc_connect)[\w.-]*=([^&;]+)", re.I)


def secrets_in(url: str) -> list[str]:
    return URL_PASSWORD.findall(url) + _URL_OPTION.findall(url)


def without_secrets(url: str) -> str:
    """A URL that may be shown."""
    for pattern in (URL_PASSWORD, _URL_OPTION):
        url = pattern.sub(_hidden, url)
    return url


def _hidden(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start(1)] + HIDDEN + found.string[found.end(1) : found.end()]


def pattern_of(secrets: Iterable[str | None]) -> re.Pattern[str] | None:
    """Matches each of them, percent-encoded or not."""
    spellings = {form for each in secrets if each for form in (each, unquote(each), quote(unquote(each), safe=""))}
    # A short secret is hidden only where it stands alone, or a password `a` would riddle every message.
    patterns = [
        re.escape(secret) if len(secret) >= 8 else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
        for secret in sorted(spellings, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns)) if patterns else None
