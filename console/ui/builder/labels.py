"""What the form calls a key or a choice, where its own name would not do."""

from collections.abc import Sequence

_KEYS = {
    "after": "After these QPIs pass",
    "bad": "Write bad rows",
    "batch": "Judge the latest batch only",
    "blank_is_null": "Blank text is NULL",
    "calendar": "Holiday calendar",
    "compare.last": "Of the last",
    "compare.to": "Compared to the",
    "depends_on": "Depends on flows",
    "due": "Due by",
    "earliest": "Earliest run time",
    "exclude": "Columns to leave out",
    "good": "Write good rows",
    "grain": "Period",
    "incremental": "Judge new rows only",
    "k": "Standard deviations",
    "key": "Key columns",
    "learn.last": "Of the last",
    "limit": "Row limit",
    "max_age_hours": "Stale after (hours)",
    "nulls": "NULLs",
    "on_empty": "With no rows",
    "on_success": "Send a notice on Pass",
    "on_warning": "Send a notice on Warning",
    "profile": "Record a daily profile",
    "records": "Write rows to Parquet",
    "regex": "Regular expression",
    "renotify": "Remind",
    "retention_days": "Keep for (days)",
    "sql": "SQL",
    "timeout_seconds": "Time-out (seconds)",
    "timezone": "Time zone",
    "total_timeout_seconds": "Total time-out (seconds)",
    "to.columns": "Its columns",
    "to.table": "In the table",
    "use": "Snippet",
    "values": "Values, one on each line",
    "where": "Filter",
    "with.table": "Against the table",
    "with.where": "Its filter",
}
_CHOICES = {
    "ipv4": "IPv4",
    "iso_date": "ISO date",
    "null_percent": "NULL percent",
    "rules": "Worst rule",
    "stddev": "Standard deviation",
    "url": "URL",
    "uuid": "UUID",
    "weighted": "Weighted score",
    "zscore": "Z-score",
}
_EXAMPLES = {
    "country": "US, DE-BY",
    "cron": "30 6 * * 1-5",
    "dates": "2026-12-24",
    "description": "What it checks, for those who read its result",
    "due": "06:00",
    "paused_until": "2026-05-01, or 2026-05-01 06:00",
    "regex": "[A-Z]{2}[0-9]+",
    "runbook": "https://",
    "where": "country <> 'test'",
}


def label_of(path: Sequence[str | int]) -> str:
    """By its section and key, or else by its key alone."""
    key = str(path[-1])
    return _KEYS.get(".".join(map(str, path[-2:]))) or _KEYS.get(key) or in_words(key)


def choice_label(choice: object) -> str:
    return _CHOICES.get(str(choice)) or in_words(str(choice))


def example_of(key: str) -> str | None:
    return _EXAMPLES.get(key)


def in_words(key: str) -> str:
    return key.replace("_", " ").capitalize()
