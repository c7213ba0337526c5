"""A small shop that is loaded every night, with the shapes of table that suggestions must cope with."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from tests.support.engines import make_table

FIRST_DAY = date(2026, 1, 5)
ORDERS = {
    "order_id": "integer",
    "customer_id": "integer",
    "status": "text",
    "campaign": "text",
    "email": "text",
    "amount": "decimal",
    "note": "text",
    "loaded_at": "timestamp",
}


def morning(day):
    """An hour after that day's load."""
    return datetime.combine(FIRST_DAY + timedelta(days=day), time(6), UTC)


def orders(days, a_day=20):
    """Each week brings a new campaign, and one address in twenty is bad."""
    return [
        (
            number,
            number % 30,
            ("open", "paid", "paid", "shipped")[number % 4],
            f"campaign {day // 7}",
            f"buyer{number}@example.com" if number % 20 else "none",
            Decimal(number % 20) + 1,
            None if number % 2 else f"note {number}",
            morning(day).replace(hour=5, tzinfo=None),
        )
        for day in days
        for number in range(day * 1000, day * 1000 + a_day)
    ]


def make_shop(url, days=range(21)):
    make_table(url, "customers", {"id": "integer", "name": "text"}, [(n, f"Customer {n}") for n in range(30)])
    make_table(url, "orders", ORDERS, orders(days))
