"""Why a file is not a table."""


class Unreadable(Exception):
    """The cause and its mend; or the cause alone, with the per-file option that settles it."""

    def __init__(self, cause: str, option: str = "") -> None:
        super().__init__(cause)
        self.option = option
