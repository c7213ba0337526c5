"""The log of a process that runs QPIs."""

import logging

from console.settings import Settings


def log_without_secrets(settings: Settings) -> None:
    """To standard error. A traceback from a driver may quote an address, so every line is redacted."""

    class Redacting(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return settings.redact(super().format(record))

    logging.basicConfig(level=logging.WARNING)
    loggers = [logging.root, *(logging.getLogger(name) for name in list(logging.root.manager.loggerDict))]
    for handler in (handler for logger in loggers for handler in logger.handlers):
        handler.setFormatter(Redacting("%(asctime)s %(levelname)s %(message)s"))
