import subprocess
import sys

from tests.support.engines import make_table

QPIS = """
qpis:
  - {name: probe, sql: "SELECT 1 AS test, 'rows' AS message, count(*) AS value FROM t;"}
  - {name: rules, table: t, rules: [{kind: not_null, column: n}]}
"""
SCRIPT = """
import atexit, sys
atexit.register(lambda: print(sorted({"pandas", "pyarrow", "sqlalchemy", "streamlit"} & set(sys.modules))))
from console.cli.app import main
main()
"""


def test_checking_a_duckdb_file_imports_nothing_heavy(duckdb_url, tmp_path):
    make_table(duckdb_url, "t", {"n": "integer"}, [(1,), (None,)])
    (tmp_path / "qpis.yaml").write_text(QPIS)
    command = [sys.executable, "-c", SCRIPT, "check", "qpis.yaml", "--warehouse", duckdb_url]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "[]")
