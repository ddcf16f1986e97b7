"""Finds the column that holds a file's true orders, and puts its records in them."""

import itertools
import re
import warnings

from ..checks import UsageError
from ..inputs.batching import batches
from ..inputs.keys import Key, key_tokens, read_key
from .columns import as_list, is_empty, key
from .records import NO_COLUMN, ReadOptions, Record, Records

_KEY_NAME = re.compile("answer|^ans$|order|key$|sequence|perm|solution|gold|correct|truth|rank|position")
# These may hold a key, but as often a class for each sentence.
_LOOSE_NAME = re.compile("label|target|output|^y$|index|indices")
_NEVER = re.compile("(input)*(fixed|before|steps|pairwise)|.*id|no|number|year|date|file")
_OF_A_SERIES = re.compile(r"(.*?)[\W_]*(\d{1,3})")
# The records that a column is judged on.
_GLIMPSE = 200


def in_true_order(records: Records, reading: ReadOptions) -> Records:
    named = reading.order_column or reading.position_column
    if named == NO_COLUMN or not (named or reading.looks_for_keys):
        yield from records
        return
    column, judged = None, set[str]()
    for window in batches(records, _GLIMPSE):
        listed = [_as_given(record) for record in window if isinstance(record, Record) and _is_listed(record)]
        column = column or _find_column(listed, named, judged)
        for record in window:
            if isinstance(record, Record) and column:
                yield _reordered(record, column, reading)
            elif isinstance(record, Record) and named and not record.sorted_by:
                raise UsageError(f"{record.place} has no column {named!r} beside a list of sentences. Check the name.")
            else:
                yield record


def _is_listed(record: Record) -> bool:
    return isinstance(record.content, list) and len(record.content) > 1


def _is_result(record: Record) -> bool:
    return {"order", "score", "log_probability"} <= record.fields.keys()


def _as_given(record: Record) -> Record:
    """A result of `berson order` is in its `order` already, and any key beside that speaks of the input's."""
    found = _is_result(record) and read_key(record.fields["order"], record.content)
    if not found:
        return record
    fields = {name: value for name, value in record.fields.items() if name != "order"}
    return Record(record.place, [record.content[index] for index in found.inverse], fields)


def _columns(record: Record) -> dict[str, list[str]]:
    """Each field by itself, and each numbered series of them under its stem."""
    series: dict[str, list[tuple[int, str]]] = {}
    for name in record.fields:
        if match := _OF_A_SERIES.fullmatch(name):
            series.setdefault(match[1], []).append((int(match[2]), name))
    joined = {stem: [name for _, name in sorted(names)] for stem, names in series.items() if len(names) > 1}
    members = set(itertools.chain(*joined.values()))
    return {name: [name] for name in record.fields if name not in members} | joined


def _value(record: Record, names: list[str]) -> object:
    cells = [record.fields[name] for name in names if not is_empty(record.fields.get(name))]
    if len(names) > 1 or not cells:
        return cells or None
    return as_list(cells[0]) if isinstance(cells[0], str) else cells[0]


def _find_column(records: list[Record], named: str | None, judged: set[str]) -> str | None:
    values: dict[str, list[tuple[Record, object]]] = {}
    for record in records:
        for name, names in _columns(record).items():
            if name not in judged and name not in record.sorted_by and (value := _value(record, names)) is not None:
                values.setdefault(name, []).append((record, value))
    if named:
        stem = key(re.sub(r"[\W_]*\d*$", "", named.split(",")[0]))
        return next((name for wanted in (key(named), stem) for name in values if key(name) == wanted), None)
    judged.update(values)
    found = [name for name, cells in values.items() if _looks_like_key(key(name), cells)]
    if len(found) > 1 or (found and not (_KEY_NAME.search(key(found[0])) or _LOOSE_NAME.search(key(found[0])))):
        raise UsageError(
            f"{records[0].place}: {' and '.join(map(repr, found))} may hold the true order. Name the one that does "
            f"with --order-column, or pass --order-column {NO_COLUMN} if the sentences stand in order."
        )
    if found:
        warnings.warn(f"The sentences from {records[0].place} on were put in the order of {found[0]!r}.", stacklevel=2)
    return found[0] if found else None


def _looks_like_key(name: str, cells: list[tuple[Record, object]]) -> bool:
    if _NEVER.fullmatch(name):
        return False
    keys = [found for record, value in cells if (found := read_key(value, record.content))]
    if not _KEY_NAME.search(name):
        # Sentences' own numbers, which count upwards, reorder nothing.
        return 2 * len(keys) > len(cells) and any(found.indices != sorted(found.indices) for found in keys)

    def has_the_shape(record: Record, value: object) -> bool:
        tokens = key_tokens(value, len(record.content))
        # A word or a number would be taken apart as "BDAC" is.
        is_run = not isinstance(value, list) and len(re.findall(r"[^\W_]+", re.sub(r"\.0$", "", str(value)))) == 1
        if is_run:
            small = "abcdefghijpqrstuvw" if str(value).isupper() else "0123456789"[: len(record.content) + 2]
            return bool(read_key(value, record.content)) or (len(tokens) > 2 and set(tokens) <= set(small))
        return bool(read_key(value, record.content)) or len(tokens) > 1

    return 2 * sum(has_the_shape(*cell) for cell in cells) > len(cells)


def _reordered(record: Record, column: str, reading: ReadOptions) -> Record | UsageError:
    if isinstance(record.content, str):
        return UsageError(f"{record.place} is running text, which {column!r} cannot order. Give a list of sentences.")
    record = _as_given(record)
    names = _columns(record).get(column, [column])
    value, count = _value(record, names), len(record.content)
    found = read_key(value, record.content) if count > 1 else Key(list(range(count)), True)
    if not found:
        return UsageError(
            f"{record.place}: {_shown(names)} is {value!r:.40}, which does not name each of the {count} sentences "
            f"once. Mend it, or if it is no order, pass --order-column {NO_COLUMN}."
        )
    if not (reading.order_column or reading.position_column or found.is_of_labels) and found.indices != found.inverse:
        raise UsageError(
            f"{record.place}: {_shown(names)} is {value!r:.40}, which can be read two ways. If it lists the sentences "
            f"from first to last, pass --order-column {column}. If it gives each sentence's place, pass "
            f"--position-column {column}. If it is no order, pass --order-column {NO_COLUMN}."
        )
    order = found.inverse if reading.position_column else found.indices
    fields = {name: value for name, value in record.fields.items() if name not in names}
    return Record(record.place, [record.content[index] for index in order], fields)


def _shown(names: list[str]) -> str:
    return repr(names[0]) if len(names) == 1 else f"{names[0]!r} to {names[-1]!r}"
