"""The guard against random text, and its reading of quotes and comments against the engines' own."""

import os
import random

from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp

from console.guard.guard import check_expression, check_probe, check_query, check_statement
from console.guard.tokens import SYNTAXES, Kind, tokenize
from console.model.errors import QueryError
from tests.support.engines import warehouses_at

PIECES = [
    *("'", "''", '"', "`", "[", "]", "\\", "\\'", "$$", "$a$", "$", "--", "-- ", "#", "//", "/*", "*/", "/*+", "/*!"),
    *("\n", "\r", " ", "\u00a0", "\u2028", "e", "E'", "r'", "N'", "U&", "x", "é", "1", ".", "*", "/", "-", ";"),
]
WRAPPERS = [
    *(("'", "'"), ("E'", "'"), ("r'", "'"), ("$$", "$$"), ("$a$", "$a$"), ('"', '"'), ("1 AS `", "`"), ("1 AS [", "]")),
    *(('1 AS "', '"'), ("1 /*", "*/"), ("1 --", "\n"), ("1 #", "\n"), ("1 AS a", ""), ("1", "")),
]
WORDS = ["SELECT", "WITH", "AS", "FROM", "INTO", "EXPLAIN", "USING", "(", ")", ",", "{", "DELETE", "a", "CASE", "->>"]
dialects = st.sampled_from([*SYNTAXES, ""])
soup = st.lists(st.sampled_from([*PIECES, *(f" {word} " for word in WORDS)]), max_size=14).map("".join)


@settings(max_examples=300)
@given(soup, dialects)
def test_any_text_gives_findings_and_never_an_exception(sql, dialect):
    for check in (check_probe, check_query, check_expression, check_statement):
        assert all(finding.message.endswith(".") for finding in check(sql, dialect))


@settings(max_examples=300)
@given(soup, st.sampled_from(list(SYNTAXES)))
def test_an_expression_that_passes_stays_inside_its_brackets(sql, dialect):
    if not any(finding.blocks for finding in check_expression(sql, dialect)):
        keys = [token.key for token in tokenize(f"(\n{sql}\n) AND after", dialect)]
        assert keys[-3:] == [")", "AND", "AFTER"]
        assert all(keys[:end].count("(") > keys[:end].count(")") for end in range(1, len(keys) - 2))


@settings(max_examples=200)
@given(soup, st.sampled_from(list(SYNTAXES)))
def test_text_that_is_quoted_is_never_a_keyword(text, dialect):
    sql = exp.select(exp.Literal.string(text)).sql(dialect)
    assert check_statement(sql, dialect) == []


def test_the_guard_sees_as_code_exactly_what_the_engine_does(engine, engine_url):
    """The marker is a column of the result if, and only if, the tokens hold it as a number."""
    generator = random.Random(7)
    rounds = int(os.environ.get("QPI_TEST_FUZZ_ROUNDS", 300 if engine in ("spark", "trino") else 700))
    seen = set()

    def noise():
        opening, closing = generator.choice(WRAPPERS)
        return opening + "".join(generator.choices(PIECES, k=generator.randrange(4))) + closing

    with warehouses_at(engine_url).open("default", timeout_seconds=3600) as session:
        for _ in range(rounds):
            sql = f"SELECT {noise()} , 424242 , {noise()}"
            if check_statement(sql, session.dialect):
                continue
            try:
                is_code = 424242 in session.rows(sql).rows[0]
            except QueryError:
                continue
            seen.add(is_code)
            tokens = [token[:2] for token in tokenize(sql, session.dialect)]
            assert ((Kind.NUMBER, "424242") in tokens) == is_code, sql
    assert seen == {True, False} or engine in ("spark", "trino")
