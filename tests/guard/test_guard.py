import re
from itertools import product
from pathlib import Path

import pytest

from console.guard import tree
from console.guard.guard import check_expression, check_probe, check_query, check_statement, without_terminator
from console.guard.tokens import SYNTAXES
from console.model.limits import NESTING, SQL_CHARACTERS

DIALECTS = [*SYNTAXES, ""]
PROBE = "SELECT 1 AS test, 'x' AS message, 1 AS value"


def blocked(findings):
    return " ".join(finding.message for finding in findings if finding.blocks)


HARMLESS_EVERYWHERE = [
    f"{PROBE};",
    f"-- it's no DELETE; honest\r\n{PROBE} /* drop; */ ; -- fine;\n",
    f"{PROBE} FROM t WHERE note = 'insert into x; it''s -- /* fine';",
    f"{PROBE} FROM t WHERE last_update > created AND is_deleted = 0 AND t.update = 1;",
    f'{PROBE} FROM t WHERE "delete" = 1;',
    f"{PROBE} FROM load AS copy JOIN comment call ON copy.lock = call.vacuum WHERE (copy > 1) AND (load) = start;",
    f"{PROBE} FROM t WHERE REPLACE(a, 'x', 'y') = TRUNCATE(b, 2) AND CASE WHEN a THEN 1 END = 1;",
    f"WITH copy (load) AS (SELECT 1), query (a) AS (SELECT 2) {PROBE} FROM copy, query;",
    f"({PROBE}) UNION ALL (SELECT 1, 'y', 2);",
    f"{PROBE} FROM t WHERE größe > 1 AND lo_limit < t.lo_limit AND read_count > 0;",
]
HARMLESS = [
    ("postgres", "SELECT $$it's; DROP$$, $a$ $$ DELETE $a$, E'it\\'s; DROP', 'C:\\', a$b$ FROM t;"),
    ("postgres", "SELECT 1 /* a /* DROP */ DELETE */, 2 AS delete, set, now()::timestamp WITH TIME ZONE FROM t;"),
    ("postgres", "SELECT substring(copy FROM 2 FOR 3), pg_sleep(1), j ->> 'a', a # b FROM t;"),
    ("postgres", "SELECT * FROM json_to_record('{}') AS (comment text), unnest(a) WITH ORDINALITY AS u(copy, n);"),
    ("postgres", "SELECT make_interval(days := 1), current_setting('TimeZone'), pg_table_size('t');"),
    ("duckdb", "SELECT * REPLACE (1 AS a), [x FOR x IN [1, 2]], {'a': 1}, extract(year FROM '2020-01-01'::date);"),
    ("duckdb", "SELECT * FROM (UNPIVOT t ON a, b INTO NAME k VALUE v) WHERE k GLOB 'a*';"),
    ("duckdb", "SELECT * FROM t WHERE a GLOB ('a' || '*');"),
    ("sqlite", "SELECT [drop it], `delete`, glob('a*', b) /* /* */ FROM t;"),
    ("mysql", "SELECT 'it\\'s; DROP', \"a\\\"; DROP\", `update`, INSERT('abc', 1, 1, 'x'), 1--1 FROM t; # DROP"),
    ("mysql", "SELECT /*+ NO_MERGE(t) */ CAST(a AS CHAR CHARACTER SET utf8mb4) FROM t USE INDEX (i);"),
    ("mysql", "SELECT 1st_update, IF(a, 1, 0), REPEAT('a', 2) FROM t GROUP BY a WITH ROLLUP;"),
    ("tsql", "SELECT TOP 1 N'it''s; DROP', [a]]; DROP], @delete FROM #update WITH (NOLOCK) INNER MERGE JOIN b ON 1=1;"),
    ("tsql", "SELECT 1 UNION ALL SELECT 2 FROM db.dbo.t OPTION (USE HINT ('x'), MERGE JOIN);"),
    ("tsql", "SELECT IIF(a > 1, 1, 0) FROM t ORDER BY a OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY;"),
    ("spark", "SELECT /*+ MERGE(t) */ r'\\', 'it\\'s; DROP', `a``; DROP` FROM t JOIN u USING (id);"),
    ("spark", "SELECT transform(a, x -> x + 1) FROM delta.`orders`, IDENTIFIER('sales.orders');"),
    ("trino", "SELECT cardinality(merge(sketch)), 'C:\\' FROM t;"),
    ("snowflake", "SELECT $$it's; DROP$$, v:a.b, INSERT('a', 1, 1, 'b') FROM IDENTIFIER('t'); // DROP"),
    ("bigquery", "SELECT '''it's; DROP''', \"\"\"a\"; DROP\"\"\", r'\\d' FROM `my-project.d.t`; # DROP"),
    ("snowflake", "SELECT v:update::string, v:a[0].delete, SYSTEM$TYPEOF(v), SYSTEM$STREAM_HAS_DATA('s') FROM t;"),
    ("bigquery", "SELECT HLL_COUNT.MERGE(s), a[OFFSET(0)].update FROM my-project.d.t, UNNEST(a) WITH OFFSET;"),
    ("postgres", "SELECT (x).delete FROM pg_catalog.pg_file_settings, pg_catalog.pg_replication_slots;"),
    ("duckdb", 'SELECT * FROM (SELECT 1) AS query (a), exports."csv", sales.json;'),
    ("tsql", "SELECT (SELECT n FROM db..t FOR XML PATH(''), TYPE).value('.', 'int') WHERE x IS DISTINCT FROM a.b.c.d;"),
    ("tsql", "SELECT [open] FROM t CROSS APPLY OPENJSON(j) WITH (a int '$.a') AS x OPTION (MAXRECURSION 0);"),
    ("", "SELECT 'C:\\' FROM t;"),
]  # fmt: skip

BLOCKED_EVERYWHERE = [
    ("", "no statement"),
    (" -- only this\n;", "no statement"),
    (PROBE, "semicolon"),
    (f"{PROBE} -- ;", "semicolon"),
    (f"{PROBE};;", "one statement"),
    (f";{PROBE};", "one statement"),
    (f"{PROBE}; SELECT 2;", "one statement"),
    (f"{PROBE}; SELECT 2", "one statement"),
    ("SELECT 'open;", "never closed"),
    ("SELECT 1; /* open", "never closed"),
    ("SELECT 1 -- a\rDELETE FROM t\n;", "carriage return"),
    ("SELECT 1\0; DROP TABLE t;", "U+0000"),
    ("SELECT '\ud800';", "U+D800"),
    *((f"SELECT 1\n{verb.lower()} t;", verb) for verb in ("INSERT", "UPDATE", "DELETE", "MERGE", "DROP", "TRUNCATE")),
    *((f"SELECT 1/**/{verb} t;", verb) for verb in ("ALTER", "CREATE", "EXEC")),
    *((f"{verb} x;", verb) for verb in ("COPY", "CALL", "SET", "ATTACH", "PRAGMA", "VACUUM", "LOAD", "GRANT", "USE")),
    ("SELECT 1.DELETE FROM t;", "DELETE"),
    ("SELECT * INTO spare FROM t;", "INTO"),
    ("WITH c AS (COPY (SELECT 1) TO 'f') SELECT 1;", "COPY"),
    ("WITH RECURSIVE a (n) AS (SELECT 1), c AS NOT MATERIALIZED (COPY a TO 'f') SELECT 1;", "COPY"),
    ("WITH a AS (SELECT 1) COPY a TO 'f';", "COPY"),
    ("EXPLAIN (ANALYZE, VERBOSE) COPY t TO 'f';", "COPY"),
    ("SELECT 1 FROM t FOR UPDATE;", "locks"),
    ("SELECT 1 FROM t FOR KEY SHARE;", "locks"),
    ("SELECT 1 FROM t LOCK IN SHARE MODE;", "locks"),
    ("SELECT NEXT VALUE FOR s;", "sequence"),
    ("SELECT nextval /* */ ('s');", "nextval"),
    ("SELECT pg_catalog.pg_terminate_backend(1);", "side effects"),
    ("SELECT * FROM read_csv('other.csv');", "outside"),
]
BLOCKED = [
    ("postgres", "SELECT E'\\'', 1; DROP TABLE t; --';", "DROP"),
    ("postgres", "SELECT '\\'; DROP TABLE t; --';", "DROP"),
    ("postgres", "SELECT $a$'$a$; DROP TABLE t; --';", "DROP"),
    ("postgres", "SELECT $a$ $A$ ' $a$; DROP TABLE t; --';", "DROP"),
    ("postgres", "SELECT 1 AS €$a$; DROP TABLE t; --$a$;", "DROP"),
    ("postgres", "SELECT 1 /* /* */ ' */; DROP TABLE t; --';", "DROP"),
    ("postgres", "SELECT E'a'\n'\\''; DROP TABLE t; --';", "continued"),
    ("postgres", "SELECT U&\"next\\0076al\"('s');", "U&"),
    ("postgres", "SELECT \"set_config\"('a', 'b', false);", "set_config"),
    ("postgres", "SELECT ('f'::text).pg_read_file;", "outside"),
    ("postgres", "SELECT query_to_xml('select 1', true, true, '');", "cannot be checked"),
    ("postgres", "SELECT * FROM dblink('', '') AS (a int);", "outside"),
    ("postgres", "SELECT * FROM dblink(a, b) AS (a int);", "outside"),
    ("postgres", "SELECT * FROM f() WITH ORDINALITY AS (a int), dblink(a, b) AS (a int);", "outside"),
    ("postgres", "SELECT pg_read_file_old('f', 0, 1);", "outside"),
    ("postgres", "DO $$ BEGIN END $$;", "DO"),
    ("duckdb", "SELECT * FROM 'other.csv';", "is a file"),
    ("duckdb", "SELECT * FROM t, '../data/*.parquet';", "is a file"),
    ("duckdb", "SELECT * FROM glob('*');", "outside"),
    ("duckdb", "SELECT * FROM query('SELECT 1');", "cannot be checked"),
    ("duckdb", "SELECT * FROM json_execute_serialized_sql('');", "cannot be checked"),
    ("duckdb", "SELECT 1 AS `--`, nextval('s')\n;", "nextval"),
    ("duckdb", f"SELECT {'DATE(' * 25}1{')' * 25};", "too deeply"),
    ("duckdb", f"SELECT 1 FROM a{' JOIN b' * 40};", "too deeply"),
    ("duckdb", "SELECT ('s').nextval();", "nextval"),
    ("duckdb", "SELECT 1\u00a0INTO\u200bx;", "INTO"),
    ("sqlite", "SELECT 1 /* /* */; DROP TABLE t; -- */;", "DROP"),
    ("sqlite", "SELECT 1 AS [']; DROP TABLE t; --';", "DROP"),
    ("sqlite", "SELECT load_extension('x');", "side effects"),
    ("sqlite", "REPLACE INTO t VALUES (1);", "REPLACE"),
    ("mysql", "SELECT 1 /*!50000 INTO OUTFILE 'f' */;", "/*!"),
    ("mysql", "SELECT 1 /*M! INTO OUTFILE 'f' */;", "/*!"),
    ("mysql", "SELECT /*+ SET_VAR(sql_mode='') */ 1;", "hint"),
    ("mysql", "SELECT '\\'' INTO OUTFILE 'f' -- ';", "INTO"),
    ("mysql", "SELECT 1 --1 INTO OUTFILE 'f'\n;", "INTO"),
    ("mysql", "SELECT 1 # '\nINTO OUTFILE 'f' -- '\n;", "INTO"),
    ("mysql", "SELECT \\NINTO OUTFILE 'f';", "INTO"),
    ("mysql", "SELECT 1e0INTO OUTFILE 'f';", "INTO"),
    ("mysql", "SELECT @a.INTO OUTFILE 'f', @a := 1;", "variable"),
    ("mysql", "SELECT `load_file`('f'), get_lock('a', 1);", "load_file"),
    ("tsql", "SELECT [a]]'] DELETE FROM t --'\n;", "DELETE"),
    ("tsql", "SELECT N'\\' DELETE FROM t --'\n;", "DELETE"),
    ("tsql", "SELECT 1eDELETE FROM t;", "DELETE"),
    ("tsql", "SELECT 0xINSERT t VALUES (1);", "INSERT"),
    ("tsql", "SELECT 1EXEC('x');", "EXEC"),
    ("tsql", "SELECT 1 EXECUTE('x');", "EXECUTE"),
    ("tsql", "SELECT 1 SHUTDOWN;", "SHUTDOWN"),
    ("tsql", "SELECT 1 COMMIT;", "COMMIT"),
    ("tsql", "SELECT 1 SET ROWCOUNT 1;", "SET"),
    ("tsql", "SELECT 1 x DISABLE TRIGGER ALL ON t;", "TRIGGER"),
    ("tsql", "SELECT 1\nSELECT 2;", "second SELECT"),
    ("tsql", "dbo.purge_everything;", "procedure"),
    ("tsql", "SELECT 1 FROM t WITH (TABLOCKX);", "TABLOCKX"),
    ("tsql", "SELECT 1 FROM linked.db.dbo.t;", "another server"),
    ("tsql", "SELECT 1 FROM OPENROWSET('a', 'b', 'c');", "outside"),
    ("tsql", "SELECT 1 FROM linked.db..t;", "another server"),
    ("tsql", "SELECT 1 FROM t, [linked].db.dbo.t;", "another server"),
    ("tsql", "SELECT 1 x OPEN MASTER KEY DECRYPTION BY PASSWORD = 'x';", "OPEN"),
    ("tsql", "SELECT 1 x CLOSE ALL SYMMETRIC KEYS;", "CLOSE"),
    ("tsql", ";WITH a AS (SELECT 1 x) SELECT * FROM a;", "Remove the one at the start"),
    ("duckdb", "SELECT * FROM orders.csv;", "'orders.csv' is a file"),
    ("snowflake", "SELECT * FROM TABLE(TO_QUERY('SELECT 1'));", "cannot be checked"),
    ("spark", "FROM t AS INSERT OVERWRITE TABLE u SELECT 1;", "INSERT OVERWRITE"),
    ("spark", "SELECT * FROM `org.apache.spark.sql.json`.`/data/notes`;", "outside"),
    ("spark", "SELECT * FROM text.`notes.txt`;", "outside"),
    ("spark", "SELECT * FROM IDENTIFIER('text.`/data/notes`');", "could hide a path"),
    ("spark", "SELECT TRANSFORM(a) USING 'cat' AS b FROM t;", "program"),
    ("spark", "SELECT reflect('java.lang.Math', 'abs', 1);", "reflect"),
    ("spark", "SELECT IDENTIFIER('ref' || 'lect')('a', 'b');", "IDENTIFIER"),
    ("spark", "SELECT * FROM text.`/data/notes`;", "outside"),
    ("spark", "SELECT 1 -- \\\n'\nFROM t INSERT INTO u SELECT 1 --';", "swallows"),
    ("spark", "SELECT 1 /* /*+ */ , reflect('a', 'b') -- */\n;", "hint"),
    ("spark", "SELECT r'\\', reflect('a', 'b') --'\n;", "reflect"),
    ("trino", "SELECT * FROM TABLE(pg.system.query(query => 'x'));", "cannot be checked"),
    ("snowflake", "SELECT s.nextval;", "sequence"),
    ("snowflake", "SELECT SYSTEM$ABORT_SESSION(1);", "side effects"),
    ("snowflake", "SELECT 1 ->> CALL p();", "CALL"),
    ("snowflake", "WITH p AS PROCEDURE () RETURNS INT LANGUAGE SQL AS $$ $$ CALL p();", "procedure"),
    ("bigquery", "SELECT '''a'b'''; DROP TABLE t; --';", "DROP"),
    ("bigquery", "EXPORT DATA OPTIONS (uri = 'x') AS SELECT 1;", "EXPORT"),
    ("", "SELECT '\\''; DROP TABLE t; --';", "DROP"),
    ("", "SELECT q'[']'; DROP TABLE t; --';", "DROP"),
    ("", "SELECT s.nextval FROM dual;", "sequence"),
]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_harmless_sql_has_no_blocking_finding(dialect):
    assert {sql: found for sql in HARMLESS_EVERYWHERE if (found := blocked(check_probe(sql, dialect)))} == {}


@pytest.mark.parametrize(("dialect", "sql"), HARMLESS)
def test_a_dialects_own_harmless_sql_is_not_blocked(dialect, sql):
    assert blocked(check_probe(sql, dialect)) == ""


@pytest.mark.parametrize("dialect", DIALECTS)
def test_what_is_not_one_reading_statement_is_blocked(dialect):
    assert [sql for sql, word in BLOCKED_EVERYWHERE if word not in blocked(check_probe(sql, dialect))] == []


@pytest.mark.parametrize(("dialect", "sql", "word"), BLOCKED)
def test_a_dialects_own_traps_are_blocked(dialect, sql, word):
    assert word in blocked(check_probe(sql, dialect))


def test_in_tsql_a_second_statement_needs_no_separator():
    endings = ["1", "1.", ".5", "1e1", "$1", "N'\\'", "(1)", "[a]]]", '"a"', "a ", "t.* FROM t ", "1 AS "]
    gaps = ["", "\t", "\x01", "\u00a0", "\u200b", "/*/*'*/*/", "--'\r\n"]
    writes = ["delete t", "EXEC('')", "Truncate TABLE t", "DBCC x", "UPDATE t SET a = 1", "SET NOEXEC ON"]
    probes = [f"SELECT {ending}{gap}{write};" for ending, gap, write in product(endings, gaps, writes)]
    assert [sql for sql in probes if not blocked(check_statement(sql, "tsql"))] == []


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        (f"{PROBE};", []),
        ('WITH p AS (SELECT 1 AS Test, 2 AS "message", 3 AS value) SELECT * FROM p;', []),
        ("SELECT 1 AS test, 'x', 2;", ["No message or value column"]),
        ("VALUES (1, 'x', 2);", ["does not start", "No test, message or value"]),
        (f"{PROBE} FROM FROM WHERE;", ["could not be parsed"]),
    ],
)
def test_advice_does_not_block(sql, advice):
    findings = check_probe(sql, "duckdb")
    assert not blocked(findings)
    assert all(words in finding.message for words, finding in zip(advice, findings, strict=True))


@pytest.mark.parametrize(
    "sql", ["WITH g AS (DELETE FROM t RETURNING 1) SELECT 1", "SELECT 1 FROM t FOR UPDATE", "SET a = 1"]
)
def test_the_parse_tree_blocks_without_the_scan(sql):
    assert blocked(tree.inspect(sql, "postgres")[0])


def test_a_finding_names_its_line():
    assert "line 3" in blocked(check_probe("SELECT 1\n\nDELETE FROM t;", "tsql"))
    assert "line 2" in blocked(check_expression("a > 1\nOR nextval('s') > 1", "postgres"))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_expression_cannot_leave_its_brackets(dialect):
    escapes = [
        "",
        "a) OR (b",
        "a) UNION SELECT (1",
        "(a",
        "a;",
        "a /*",
        "a = '",
        "a IN (DELETE FROM t)",
        "nextval('s')",
    ]
    assert [sql for sql in escapes if not blocked(check_expression(sql, dialect))] == []
    harmless = ["comment IS NULL -- why", "load > 1", "a IN (SELECT a FROM t)", "sum(a) / count(*)", "a <> ');'"]
    assert [sql for sql in harmless if check_expression(sql, dialect)] == []


def test_a_query_needs_no_semicolon_and_cannot_leave_its_brackets():
    assert check_query("SELECT a FROM t", "duckdb") == check_query("SELECT a FROM t; -- all", "duckdb") == []
    assert "bracket" in blocked(check_query("SELECT 1) AS a, (SELECT 2", "duckdb"))
    assert "one statement" in blocked(check_query("SELECT 1; SELECT 2", "duckdb"))


def test_the_terminator_is_found_past_strings_and_comments():
    assert without_terminator("SELECT ';' /* ; */ ; -- ;", "duckdb") == "SELECT ';' /* ; */ "
    assert without_terminator("SELECT ';' -- ;", "duckdb") == "SELECT ';' -- ;"


def test_input_past_a_limit_is_refused_but_generated_sql_has_none():
    def nested(depth):
        return f"SELECT {'(' * depth}1{')' * depth} AS test, 1 AS message, 1 AS value;"

    long = f"{PROBE} -- {'x' * SQL_CHARACTERS}\n;"
    assert check_probe(nested(NESTING), "duckdb") == []
    assert "limit" in blocked(check_probe(nested(NESTING + 1), "duckdb"))
    assert "limit" in blocked(check_probe(long, "duckdb"))
    assert check_statement(long, "duckdb") == check_statement(nested(NESTING + 1), "duckdb") == []


@pytest.mark.parametrize("level", ["Blocking", "Advisory"])
def test_the_manuals_examples_get_their_findings(level):
    section = (Path(__file__).parents[2] / "docs/guard.md").read_text().split(f"## {level}")[1].split("##")[0]
    examples = re.findall(r"\| `([^`]+)` \|$", section, re.MULTILINE)
    assert len(examples) > 2
    for sql in examples:
        assert {finding.blocks for finding in check_probe(sql, "duckdb")} == {level == "Blocking"}, sql
