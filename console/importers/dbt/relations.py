"""What ref() and source() stand for. They are read, never evaluated."""

import re
from dataclasses import dataclass, field

from console.importers.draft import Draft, LeftOut

_CALL = re.compile(r"(?:\{\{\s*)?(?:get_where_subquery\(\s*)?(ref|source)\s*\(([^()]*)\)[\s)]*(?:\}\})?")
_ARGUMENT = re.compile(r"""(?:(\w+)\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\d.]+))""")


@dataclass
class Relations:
    draft: Draft
    models: dict[tuple[str, str], str | None] = field(default_factory=dict)
    """By name and version, or "" for the latest. None where the table is not known."""
    sources: dict[tuple[str, str], str] = field(default_factory=dict)
    is_complete: bool = False
    """Whether all models are known. Else one that no file describes is taken to be the table of its name."""

    def table_of(self, call: str) -> str:
        if re.fullmatch(r"\w+(\.\w+){0,2}", call):
            return self.draft.table(call)
        match = _CALL.fullmatch(call[:1000])
        inside = match[2] if match and not _ARGUMENT.sub("", match[2]).strip(", \n") else ""
        arguments = [(key, "".join(value)) for key, *value in _ARGUMENT.findall(inside)]
        names = [value for key, value in arguments if not key]
        if match and match[1] == "source" and len(names) == 2:
            return self.sources.get((names[0], names[1]), ".".join(names))
        if match and match[1] == "ref" and names:
            return self.model(names[-1], next((value for key, value in arguments if key in ("v", "version")), ""))
        raise LeftOut(f"{call[:80]} is not a plain ref() or source(), and Jinja is not evaluated")

    def model(self, name: str, version: str = "") -> str:
        if table := self.models.get((name, version), None if version or self.is_complete else name):
            return self.draft.table(table)
        raise LeftOut(
            f"the table of {name} is not known, since it is missing, ephemeral, disabled, versioned or named by Jinja. "
            "For the last two, import target/manifest.json"
        )
