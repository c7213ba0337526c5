"""What a QPI's runs leave for its later ones: measurements, the marker, known rows, marks and profiles."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, time
from enum import StrEnum

from sqlalchemy import Connection, bindparam, func, or_, select

from console.definitions.qpi import Qpi
from console.model.history import Key, Measurement, Memory
from console.model.results import Verdict
from console.store.store import upsert
from console.store.tables import baseline_marks, known_rows, markers, measurements, profiles


class MarkKind(StrEnum):
    NEW_NORMAL = "new_normal"
    EXPECTED_DAY = "expected_day"


def recall(connection: Connection, qpi_id: int, qpi: Qpi, run_time: datetime, now: datetime) -> Memory:
    marks = connection.execute(select(baseline_marks).where(baseline_marks.c.qpi_id == qpi_id)).all()
    starts = [datetime.combine(mark.day, time(), qpi.zone) for mark in marks if mark.kind == MarkKind.NEW_NORMAL]
    return Memory(
        measurements=tuple(_history(connection, qpi_id, run_time, qpi.history_depth)) if qpi.history_depth else (),
        marker=connection.scalar(select(markers.c.value).where(markers.c.qpi_id == qpi_id)),
        known_rows=known_keys(connection, qpi_id, now) if qpi.key else {},
        normal_since=max((start for start in starts if start <= run_time), default=None),
        expected_days=frozenset(mark.day for mark in marks if mark.kind == MarkKind.EXPECTED_DAY),
    )


def known_keys(connection: Connection, qpi_id: int, now: datetime) -> dict[str, list[Key]]:
    unexpired = or_(known_rows.c.expires_at.is_(None), known_rows.c.expires_at > now)
    keys: dict[str, list[Key]] = defaultdict(list)
    for row in connection.execute(select(known_rows).where(known_rows.c.qpi_id == qpi_id, unexpired)):
        keys[row.rule] += map(tuple, row.row_keys)
    return dict(keys)


_OF_QPI = measurements.c.qpi_id == bindparam("qpi")
_NEXT_SERIES = select(func.min(measurements.c.series)).where(_OF_QPI, measurements.c.series > bindparam("series"))
_SO_FAR = (_OF_QPI, measurements.c.series == bindparam("series"), measurements.c.at <= bindparam("until"))
_TIMES = select(measurements.c.at).where(*_SO_FAR).distinct().order_by(measurements.c.at.desc())
_OLDEST_WANTED = select(func.min(_TIMES.limit(bindparam("depth")).subquery().c.at)).scalar_subquery()
_RECENT = (
    select(*measurements.c["series", "segment", "at", "value", "detail"])
    .where(*_SO_FAR, measurements.c.at >= _OLDEST_WANTED)
    .order_by(measurements.c.at)
)


def _history(connection: Connection, qpi_id: int, until: datetime, depth: int) -> Iterator[Measurement]:
    # Stepping through the index from series to series costs the same however long the history has grown.
    asked = {"qpi": qpi_id, "series": "", "until": until, "depth": depth}
    while series := connection.scalar(_NEXT_SERIES, asked):
        asked["series"] = series
        yield from (Measurement(*row) for row in connection.execute(_RECENT, asked))


def remember(connection: Connection, qpi_id: int, verdict: Verdict) -> None:
    rows = {
        (each.series, each.at, each.segment): {
            "qpi_id": qpi_id,
            "digest": hashlib.blake2b(each.segment.encode(errors="replace"), digest_size=12).hexdigest(),
            **{name: getattr(each, name) for name in ("series", "segment", "at", "value", "detail")},
        }
        for each in verdict.measurements
    }
    upsert(connection, measurements, list(rows.values()))
    if profile := verdict.profile:
        columns = [asdict(column) for column in profile.columns]
        row = {"qpi_id": qpi_id, "day": profile.day, "row_count": profile.rows, "column_profiles": columns}
        upsert(connection, profiles, [row])


def move_marker(connection: Connection, qpi_id: int, value: str | None, now: datetime) -> None:
    upsert(connection, markers, [{"qpi_id": qpi_id, "value": value, "held": None, "moved_at": now}])


def hold_marker(connection: Connection, qpi_id: int, held: str | None, now: datetime) -> None:
    """Note where the marker would be but for a Fail."""
    if not connection.execute(markers.update().where(markers.c.qpi_id == qpi_id).values(held=held)).rowcount and held:
        connection.execute(markers.insert().values(qpi_id=qpi_id, held=held, moved_at=now))
