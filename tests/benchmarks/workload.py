"""A shop's orders with planted faults, and 30 checks on them, each as a rule, as a Soda check and as a query."""

from contextlib import closing
from dataclasses import dataclass, replace

import duckdb

STATUSES = ["placed", "paid", "shipped", "delivered", "returned"]
COUNTRIES = ["US", "GB", "DE", "FR", "JP", "BR", "IN", "CA"]
CURRENCIES = ["USD", "EUR", "GBP", "JPY"]
SEGMENTS = ["consumer", "business", "public"]
EMAIL = "[^@ ]+@[^@ ]+[.][a-z]+"


def make_shop(path, rows, days=365, uuid_keys=False):
    """About one row in a thousand has each fault. The last day is 9 July 2026."""
    people = rows // 20
    keys = ", md5(order_id::TEXT)::UUID AS order_key, md5(customer_id::TEXT)::UUID AS customer_key" * uuid_keys
    with closing(duckdb.connect(path)) as shop:
        shop.execute(f"""
            CREATE MACRO dice(n, salt, sides) AS (hash(n || '/' || salt) % sides)::BIGINT;
            CREATE MACRO faulty(n, salt) AS dice(n, salt, 1000) = 0;
            CREATE MACRO pick(n, salt, items) AS items[1 + dice(n, salt, len(items))];
            CREATE TABLE customers AS
            SELECT n AS customer_id, md5(n::TEXT)::UUID AS customer_key, pick(n, 1, {SEGMENTS}) AS segment,
                   if(faulty(n, 2), 200, 18 + dice(n, 3, 70))::INTEGER AS age
            FROM range(1, {people} + 1) AS numbers(n);
            CREATE TABLE orders AS SELECT *{keys} FROM (
              SELECT n - faulty(n, 4)::INTEGER AS order_id,
                     if(faulty(n, 5), NULL, 1 + dice(n, 6, {people}) + if(faulty(n, 7), {people}, 0)) AS customer_id,
                     if(faulty(n, 8), 'lost', pick(n, 9, {STATUSES})) AS status,
                     if(faulty(n, 10), NULL, if(faulty(n, 11), 'GER', pick(n, 12, {COUNTRIES}))) AS country,
                     pick(n, 13, {CURRENCIES}) AS currency,
                     'buyer' || customer_id || if(faulty(n, 14), ' at ', '@') || 'example.org' AS email,
                     (if(faulty(n, 15), -1, dice(n, 16, 55000)) / 100)::DECIMAL(12, 2) AS amount,
                     if(faulty(n, 17), 0, 1 + dice(n, 18, 9))::INTEGER AS quantity,
                     if(faulty(n, 19), 2, dice(n, 20, 30) / 100)::DOUBLE AS discount,
                     TIMESTAMP '2026-07-10' - to_seconds(1 + ({rows} - n) * {days} * 86400 // {rows}) AS ordered_at,
                     ordered_at + to_hours(if(faulty(n, 21), -5, nullif(dice(n, 22, 3), 0) * 24)) AS shipped_at
              FROM range(1, {rows} + 1) AS numbers(n));
        """)
    return path


@dataclass(frozen=True)
class Check:
    name: str
    column: str | None
    rule: dict
    soda: dict
    select: str
    table: str = "orders"
    where: str = "true"

    @property
    def query(self):
        return f"SELECT {self.select} FROM {self.table} WHERE {self.where}"


def _rows(kind, column, rule, soda, bad):
    return Check(f"{kind}_{column}", column, {"kind": kind, "column": column, **rule}, soda, "count(*)", where=bad)


def _filled(column):
    return _rows("not_null", column, {}, {"missing": {}}, f"{column} IS NULL")


def _among(column, values):
    soda = {"invalid": {"valid_values": values}}
    return _rows("accepted_values", column, {"values": values}, soda, f"{column} NOT IN {tuple(values)}")


def _within(column, low, high):
    soda = {"invalid": {"valid_min": low, "valid_max": high}}
    return _rows("range", column, {"min": low, "max": high}, soda, f"{column} NOT BETWEEN {low} AND {high}")


def _long(column, low, high):
    soda = {"invalid": {"valid_min_length": low, "valid_max_length": high}}
    return _rows("length", column, {"min": low, "max": high}, soda, f"length({column}) NOT BETWEEN {low} AND {high}")


def _metric(function, sql, column):
    rule = {"kind": "metric", "function": function, "column": column, "pass": {"more_than": 0}}
    soda = {"aggregate": {"function": sql, "threshold": {"must_be_greater_than": 0}}}
    return Check(f"{function}_{column}", column, rule, soda, f"{sql}({column})")


def thirty_checks(uuid_keys=False):
    order, customer = ("order_key", "customer_key") if uuid_keys else ("order_id", "customer_id")
    parent = {"invalid": {"valid_reference_data": {"dataset": "shop/main/customers", "column": customer}}}
    orphan = f"{customer} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM customers c WHERE c.{customer} = orders.{customer})"
    filled = [order, customer, "status", "country", "currency", "email", "amount", "quantity", "ordered_at"]
    early = "shipped_at < ordered_at"
    email = {"invalid": {"valid_format": {"name": "email", "regex": f"^{EMAIL}$"}}}
    return [
        Check("rows", None, {"kind": "row_count", "pass": {"at_least": 1}}, {"row_count": {}}, "count(*)"),
        *map(_filled, filled),
        replace(_rows("unique", order, {}, {"duplicate": {}}, "true"), select=f"count(*) - count(DISTINCT {order})"),
        _rows("references", customer, {"to": {"table": "customers"}}, parent, orphan),
        *map(_among, ["status", "country", "currency"], [STATUSES, COUNTRIES, CURRENCIES]),
        *(_within(column, 1, 10**9) for column in ("order_id", "customer_id")),
        *map(_within, ["amount", "quantity", "discount"], [0, 1, 0], [10_000, 100, 1]),
        _rows("pattern", "email", {"regex": EMAIL}, email, f"NOT email ~ '^{EMAIL}$'"),
        _long("country", 2, 2),
        _long("email", 6, 254),
        Check(
            "shipped_later",
            None,
            {"kind": "expression", "sql": f"NOT {early}"},
            {"failed_rows": {"expression": early}},
            "count(*)",
            where=early,
        ),
        *map(
            _metric,
            ["mean", "sum", "min", "max"],
            ["avg", "sum", "min", "max"],
            ["amount"] * 2 + ["quantity", "discount"],
        ),
        replace(_among("segment", SEGMENTS), table="customers"),
        replace(_within("age", 18, 120), table="customers"),
    ]


def definitions(checks):
    tables = dict.fromkeys(check.table for check in checks)
    rules = {
        table: [{"name": check.name, **check.rule} for check in checks if check.table == table] for table in tables
    }
    return {"qpis": [{"name": table, "table": table, "rules": rules[table]} for table in tables]}


def soda_contract(checks, table):
    placed = {}
    for check in checks:
        if check.table == table:
            [(kind, keys)] = check.soda.items()
            placed.setdefault(check.column, []).append({kind: {"name": check.name, "qualifier": check.name, **keys}})
    whole = {"checks": placed.pop(None)} if None in placed else {}
    columns = [{"name": column, "checks": each} for column, each in placed.items()]
    return {"dataset": f"shop/main/{table}", **whole, "columns": columns}
