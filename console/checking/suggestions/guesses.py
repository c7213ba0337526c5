"""A template's choices, guessed from a look at the table. Pure."""

from typing import Any

from console.checking.suggestions import names
from console.checking.suggestions.advice import Advice
from console.checking.suggestions.loading import Loading
from console.checking.suggestions.proposals import Sort
from console.checking.suggestions.survey import Facts, is_category
from console.checking.suggestions.templates import Choices
from console.model.columns import NUMERIC
from console.model.history import Grain

_KEYS = 4
_NULL_COLUMNS = 6
_MIXES, _MEASURES = 2, 2
_MOST_CATEGORIES = 30
_PERIOD_HOURS = {Grain.DAY: 24, Grain.WEEK: 168, Grain.MONTH: 744}


def guess_choices(advice: Advice, critical: str | None = None) -> Choices:
    """`critical` names the field whose validity rule is wanted."""
    found, loading = advice.survey, advice.survey.loading
    unique = next((each.columns for each in advice.of_sort(Sort.KEY)), ())
    keys = _keys(advice, unique)
    return Choices(
        found.table,
        found.dataset.columns,
        advice.warehouse,
        load_column=loading.column.name if loading else None,
        grain=Grain.DAY if not loading else None if loading.is_stamp and loading.grain is Grain.DAY else loading.grain,
        fresh_hours=_fresh_hours(loading) if loading else Choices.fresh_hours,
        keys=keys,
        validity=_validity(advice, critical and found.dataset.column(critical).name),
        unique=unique,
        null_columns=_null_columns(advice, keys),
        drift_columns=_drift_columns(advice),
    )


def _fresh_hours(loading: Loading) -> int:
    """A date counts from the start of its day, so a table that is loaded with yesterday's is a day older."""
    lags_a_day = loading.is_date and 24 <= (loading.age_hours or 0) < 48
    return _PERIOD_HOURS[loading.grain] + 2 + 24 * lags_a_day


def _keys(advice: Advice, unique: tuple[str, ...]) -> tuple[str, ...]:
    found = advice.survey
    filled = [each.name for each in found.columns if found.null_percent(each) <= 0.8]
    pointers = [each.columns[0] for each in advice.of_sort(Sort.REFERENCE)]
    wanted = dict.fromkeys([*unique, *pointers, *filter(names.is_identifier, filled)])
    load_column = found.loading and found.loading.column.name
    others = [name for name in filled if name != load_column]
    return tuple([name for name in wanted if name in others][:_KEYS] or others[:1])


def _validity(advice: Advice, critical: str | None) -> dict[str, Any] | None:
    """NULL is invalid here, so a field is guessed only if it has none."""
    found = advice.survey
    whole = [each.name for each in found.columns if each.present == found.rows]
    for each in advice.of_sort(Sort.SIGN, Sort.VALUES, Sort.FORMAT, Sort.REFERENCE):
        is_clean = each.rule["pass"] == {"at_least": 100}
        if each.columns[0] == critical or (not critical and is_clean and each.columns[0] in whole):
            return {key: value for key, value in each.rule.items() if not is_clean or key not in ("pass", "warn")}
    amounts = [name for name in whole if names.says(name, names.AMOUNT)]
    column = critical or next(iter(amounts or whole[::-1]), None)
    return {"kind": "not_null", "column": column} if column else None


def _null_columns(advice: Advice, keys: tuple[str, ...]) -> tuple[str, ...]:
    """Columns with the very same number of NULLs most likely have them in the same rows, so one speaks for all."""
    found = advice.survey
    gappy = {each.present: each.name for each in reversed(found.columns) if 0 < found.null_percent(each) < 50}
    amounts = [
        each.name for each in found.columns if names.says(each.name, names.AMOUNT) and not found.null_percent(each)
    ]
    load_column = found.loading and found.loading.column.name
    rest = [each.name for each in found.columns if not found.null_percent(each) and not _is_clock(each)]
    wanted = [*keys, *(gappy[present] for present in sorted(gappy, reverse=True)[:2]), *amounts, *rest]
    return tuple(name for name in dict.fromkeys(wanted) if name != load_column)[:_NULL_COLUMNS]


def _drift_columns(advice: Advice) -> tuple[str, ...]:
    columns = [each for each in advice.survey.columns if advice.survey.null_percent(each) < 50]
    keys = {name for each in advice.of_sort(Sort.KEY) for name in each.columns if len(each.columns) == 1}
    mixes = [each for each in columns if is_category(each) and (each.distinct or 0) <= _MOST_CATEGORIES]
    mixes.sort(key=lambda each: (not names.says(each.name, names.CODE), each.distinct))
    numbers = [each for each in columns if each.column.family in NUMERIC and each not in mixes]
    numbers = [each for each in numbers if not (_is_clock(each) or names.is_identifier(each.name) or each.name in keys)]
    amounts = [each for each in numbers if names.says(each.name, names.AMOUNT)]
    return tuple(each.name for each in [*mixes[:_MIXES], *(amounts[:_MEASURES] or numbers[:1])])


def _is_clock(facts: Facts) -> bool:
    return names.says(facts.name, names.CALENDAR)
