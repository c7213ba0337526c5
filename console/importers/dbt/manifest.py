"""dbt's manifest.json, in which names and config are already resolved."""

import json
from dataclasses import replace
from pathlib import Path

from console.definitions.documents import Document, refusal
from console.importers.dbt.freshness import freshness_rule, is_judged
from console.importers.dbt.generic_tests import Use, rule_for
from console.importers.dbt.relations import Relations
from console.importers.draft import Draft, LeftOut
from console.importers.entries import Entry, first_given
from console.importers.spelling import unquoted
from console.model.wording import listed

LARGEST_BYTES = 200_000_000
CONSTRAINTS = "they are for the warehouse to enforce. Add rules for those that it does not"
SINGULAR = "it is a query of its own. Give its SQL as the `query` of a QPI, with a row_count of at most 0"


def import_manifest(draft: Draft, path: Path) -> None:
    manifest = _read(path)
    if not isinstance(manifest.value, dict) or not isinstance(manifest.value.get("nodes"), dict):
        raise manifest.refusal("Not a dbt manifest: it has no `nodes`. Give target/manifest.json.")
    relations, nodes = Relations(draft, is_complete=True), manifest["nodes"].fields().values()
    for node in nodes:
        if node["resource_type"].value in ("model", "seed", "snapshot"):
            _learn_model(relations, node)
    for source in manifest["sources"].fields().values():
        table = f"{source['schema'].text()}.{unquoted(first_given(source['identifier'], source['name']).text())}"
        relations.sources[source["source_name"].text(), source["name"].text()] = table
        with draft.trying(source, f"the freshness of {table}"):
            if is_judged(source["freshness"]):
                loaded_at = first_given(source["loaded_at_query"], source["loaded_at_field"])
                draft.add(table, [freshness_rule(source["freshness"], loaded_at)])
    tables = [
        *manifest["sources"].fields().values(),
        *(node for node in nodes if node["resource_type"].value != "test"),
    ]
    if len(databases := sorted({table["database"].text() for table in tables if table["database"].value})) > 1:
        draft.note(manifest, f"Its tables are in the databases {listed(databases)}. Give each QPI its `warehouse`.")
    disabled = [node for versions in manifest["disabled"].fields().values() for node in versions.items()]
    for node in (*nodes, *disabled):
        if node["resource_type"].value == "test":
            with draft.trying(node, node["name"].text()):
                _import_test(relations, node)
        elif any(part["constraints"].value for part in (node, *node["columns"].fields().values())):
            draft.leave_out(node, f"the constraints of {node['name'].text()}", CONSTRAINTS)
    for test in manifest["unit_tests"].fields().values():
        draft.leave_out(test, f"the unit test {test['name'].text()}", "it tests a model's code, not its data")


def _read(path: Path) -> Entry:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise refusal(f"Larger than {LARGEST_BYTES:,} bytes. Import the project's folder instead.", str(path))
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise refusal(f"Cannot be read: {error.strerror}. Give the path of manifest.json.", str(path)) from None
    except json.JSONDecodeError as error:
        raise refusal(
            f"Not valid JSON: {error.msg}. Write it again with `dbt parse`.", str(path), error.lineno
        ) from None
    except (ValueError, RecursionError):
        raise refusal("Not readable as JSON. Write it again with `dbt parse`.", str(path)) from None
    return Entry(Document(str(path), data, {}), data)


def _learn_model(relations: Relations, node: Entry) -> None:
    name, version = node["name"].text(), node["version"].text_or()
    is_ephemeral = node["config"]["materialized"].value == "ephemeral"
    table = ".".join(filter(None, [node["schema"].text_or(), node["alias"].text_or(name)]))
    relations.models[name, version] = None if is_ephemeral else table
    if version == node["latest_version"].text_or(version):
        relations.models[name, ""] = relations.models[name, version]


def _import_test(relations: Relations, node: Entry) -> None:
    test = node["test_metadata"]
    if not test.is_given:
        raise LeftOut(SINGULAR)
    kind = ".".join(filter(None, [test["namespace"].text_or(), test["name"].text()]))
    given = test["kwargs"]
    arguments = replace(given, value={key: each.value for key, each in given.fields().items() if key != "model"})
    rule = rule_for(Use(kind, arguments, node["config"], relations.table_of))
    prefix = f"{test['namespace'].text()}_" if test["namespace"].is_given else ""
    is_generated = node["name"].text().removeprefix(prefix).removeprefix("source_").startswith(test["name"].text())
    table = relations.table_of(given["model"].text())
    relations.draft.add(table, [rule if is_generated else rule | {"name": node["name"].text()}])
