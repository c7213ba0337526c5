from console.views.definitions import definition
from tests.support.pages import drawn, labelled, opened, table
from tests.support.runs import FAILS, define, load, probe, run
from tests.support.stores import ADMIN, VIEWER

ROWS = "CREATE TABLE t (id INT, kind TEXT);" + "INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'a'), (4, 'b');" * 5


def test_with_no_tables_it_says_what_to_do(sqlite_context):
    assert "watch a table" in opened(sqlite_context, "datasets").info[0].value


def test_tables_come_trouble_first_and_a_link_shows_one_with_its_profile(sqlite_context):
    load(sqlite_context, ROWS)
    profiled = {"name": "q", "table": "t", "profile": True, "rules": [{"kind": "not_null", "column": "id"}]}
    define(sqlite_context, profiled, probe("wrong", FAILS, table="u"))
    run(sqlite_context, "q"), run(sqlite_context, "wrong")
    app = opened(sqlite_context, "datasets", table="T")
    assert table(app, "Table", "Outcome", "Score") == [["u", "🟠 Fail", 0], ["t", "🟢 Pass", 100]]
    assert table(app, "Column", "NULL share") == [["id", "0%"], ["kind", "25%"]]
    assert not any("Top values" in each.value for each in app.dataframe)
    assert table(opened(sqlite_context, "datasets", VIEWER, table="t"), "Top values")[1] == ["a, NULL and b"]


def test_an_admin_watches_a_table_in_one_action(sqlite_context):
    load(sqlite_context, ROWS)
    define(sqlite_context, probe("p", table="t"))
    assert not opened(sqlite_context, "datasets", VIEWER).button
    app = drawn(labelled(opened(sqlite_context, "datasets", ADMIN).button, "Watch this table").click())
    assert app.title[0].value.replace("\\", "") == "t_monitors"
    assert definition(sqlite_context, ADMIN, "t_monitors").qpi.profile
