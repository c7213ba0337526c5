"""Why a channel did not take an alert."""

from console.model.errors import QpiError

ANSWER_SECONDS = 10
"""How long a channel may stay silent."""


class NotDelivered(QpiError):
    """The channel is down or set up wrongly, so its later alerts wait too."""


class Rejected(NotDelivered):
    """The channel works, but would not take this alert."""
