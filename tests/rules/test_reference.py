"""docs/rules.md names every kind and parameter, and its examples give what their comments say."""

import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from pydantic import BaseModel
from ruamel.yaml import YAML

from console.dialects.registry import DIALECTS
from console.rules.registry import KINDS
from console.rules.row_rule import RowRule
from tests.support.checks import verdict_of

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "rules.md").read_text()
EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def words_of(annotation):
    """The keys and choices that a parameter takes."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {word for name in annotation.model_fields for word in words_of_field(annotation, name)}
    if get_origin(annotation) is Literal:
        return set(get_args(annotation))
    return {word for part in get_args(annotation) for word in words_of(part)}


def words_of_field(model, name):
    field = model.model_fields[name]
    return {field.alias or name, *words_of(field.annotation)}


def in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))


@pytest.mark.parametrize("kind", KINDS)
def test_kind_has_a_row_with_all_its_parameters_and_an_example(kind):
    model = KINDS[kind]
    [row] = re.findall(rf"^\| `{kind}` \|.*", PAGE, re.MULTILINE)
    own = set(model.model_fields) - set(RowRule.model_fields)
    assert {word for name in own for word in words_of_field(model, name)} - in_code(row) == set()
    assert any(f"kind: {kind}" in example for example in EXAMPLES)


def test_what_all_rules_share_is_documented():
    assert words_of(RowRule) - in_code(PAGE) == set()


def test_every_engine_has_a_row():
    page = (DOCS / "engines.md").read_text()
    assert [each.title for each in DIALECTS.values() if not re.search(rf"^\| [\w ,]*{each.title}", page, re.M)] == []


def said(outcome, figure, segment=None):
    where = f" in {', '.join(segment.values())}" if segment else ""
    return f"{outcome.title()}, {'none' if figure is None else format(figure, 'g')}{where}"


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: re.search(r"name: (\w+)", example)[1])
def test_example_gives_what_its_comments_say(example, tmp_path):
    for name, rows in re.findall(r"```csv (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(rows)
    [qpi] = YAML(typ="safe").load(example)["qpis"]
    verdict = verdict_of(tmp_path, **qpi)
    found = [said(verdict.outcome, verdict.score)] if "strategy" in qpi else []
    found += [said(r.outcome, r.value if r.failed_rows is None else r.failed_rows, r.segment) for r in verdict.rules]
    assert found == "; ".join(re.findall(r" # (.*)", example)).split("; ")
