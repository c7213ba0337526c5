"""Why a channel did not take an alert."""

from http.client import responses

from console.model.errors import QpiError

ANSWER_SECONDS = 10
"""How long a channel may stay silent."""

_ABOUT_THE_ALERT = (400, 409, 413, 422)
_ADVICE = {401: "Check its credentials.", 403: "Check what its account may do.", 404: "Check its address."}


class NotDelivered(QpiError):
    """The channel is down or set up wrongly, so its later alerts wait too."""


class Rejected(NotDelivered):
    """The channel works, but would not take this alert."""


def for_status(status: int) -> NotDelivered:
    answer = f"It answered {status} {responses.get(status, '')}".strip()
    advice = "Redirects are not followed: give the final address." if 300 <= status < 400 else _ADVICE.get(status, "")
    return (Rejected if status in _ABOUT_THE_ALERT else NotDelivered)(f"{answer}. {advice}".strip())
