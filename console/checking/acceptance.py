"""Today's bad rows, by key, for an admin to accept as known."""

from console.checking.bad_rows import bad_rows_query, row_rules
from console.checking.inspection import Inspection
from console.checking.job import Job
from console.checking.known_rows import key_of
from console.checking.precheck import refuse_blocked
from console.checking.reader import open_reader
from console.checking.targets import Source, sources
from console.model.errors import Refused
from console.model.history import Key
from console.model.limits import KNOWN_ROWS


def bad_keys(job: Job) -> dict[str, list[Key]]:
    """By `RuleResult.identity`, in the rows that a run would judge now. Raises Refused or CheckError."""
    refuse_blocked(job)
    name = job.qpi.name
    if not job.qpi.key:
        raise Refused(f"{name} has no key to know its rows by. Give it one, as in key: [id].")
    keys: dict[str, list[Key]] = {}
    with open_reader(job) as reader:
        for source in sources(job, reader):
            if not isinstance(source, Source):
                raise source[1]
            look = Inspection.start(job, reader, source)
            for bound in row_rules(look.target.rules):
                rows = reader.rows(bad_rows_query(look.rows, bound, bound.scope.row_key, KNOWN_ROWS + 1))
                # A NULL in the key would excuse any other row with one.
                keys[bound.identity] = [key_of(bound, row) for row in rows if None not in row]
                if len(rows) > KNOWN_ROWS or sum(map(len, keys.values())) > KNOWN_ROWS:
                    raise Refused(
                        f"{name} has more than {KNOWN_ROWS:,} bad rows, which is the most that can be accepted. "
                        "Leave the old ones out with `where`."
                    )
    return {identity: found for identity, found in keys.items() if found}
