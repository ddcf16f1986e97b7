"""Rows with named columns, from whatever kind of file, to records."""

import ast
import contextlib
import functools
import itertools
import json
import pickle
import re
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..checks import UsageError
from ..inputs.documents import as_sentences
from ..inputs.splitting import is_finished, split_text
from .plain import SEPARATOR, split_joined
from .records import ReadOptions, Record, Records

# A place, and its cells by column or its error.
Row = tuple[str, Any]

_NUMBERED = re.compile(r"(?:input)?(sentence|sent|s|step|paragraph|para|line|text)(\d+)")
_LISTS = ["sentences", "steps", "paragraphs"]
_UNITS = ["sentence", "sentencetext", "sent", "step", "instruction"]
_TEXTS = ["abstract", "story", "body", "content", "article", "paragraph", "passage"]
_OWNER = "(doc|document|story|article|abstract|text|recipe|paper|group|question|passage)"
_IDS = [f"{_OWNER}(id|no|number|num|key)", "id", _OWNER, "title|name|file|filename"]
_POSITION = re.compile(
    "(sentence|sent|step|line)?(position|pos|order|index|idx|number|num|no)|(sentence|sent|step)(id)?"
)
_NUMBER = re.compile(r"-?[\d.,]+")
# The rows that are looked at for an id that repeats.
_GLIMPSE = 200


@dataclass
class Layout:
    columns: list[str]  # those that hold the sentences
    is_a_sentence_a_row: bool = False


@functools.lru_cache(256)
def key(column: object) -> str:
    """A header without its case, spaces and signs."""
    return re.sub(r"[\W_]+", "", str(column).casefold()) or str(column).strip()


def find_layout(header: Sequence[str], reading: ReadOptions, place: str, rows: Sequence[Any] = ()) -> Layout | None:
    """None if these are not the names of a table of documents. Sample `rows` rule out the columns of numbers."""

    def has_only_numbers(column: str) -> bool:
        cells = [row[column] for row in rows if not _is_empty(row.get(column))]
        return bool(cells) and all(
            isinstance(cell, str | int | float) and _NUMBER.fullmatch(str(cell)) for cell in cells
        )

    found = _candidates(header, reading)
    if not reading.column and any(all(map(has_only_numbers, columns)) for columns in found):
        found = _candidates(list(itertools.filterfalse(has_only_numbers, header)), reading)
    if len(found) > 1:
        choices = " or ".join(f"--column {','.join(choice)}" for choice in found)
        raise UsageError(f"{place} has more than one column that may hold the text. Choose with {choices}.")
    return Layout(found[0], len(found[0]) == 1 and key(found[0][0]) in _UNITS) if found else None


def is_header(cells: Sequence[str], reading: ReadOptions) -> bool:
    return bool(_candidates(cells, reading))


def _candidates(header: Sequence[str], reading: ReadOptions) -> list[list[str]]:
    """The sets of columns that may hold the text, of the first kind that has any."""
    columns = {key(column): column for column in header}
    if reading.column:
        given = [reading.column] if isinstance(reading.column, str) else list(reading.column)
        names = [key(part) for name in given for part in ([name] if key(name) in columns else str(name).split(","))]
        return [[columns[name] for name in names]] if set(names) <= set(columns) else []
    series: dict[str, dict[int, str]] = {}
    for match in filter(None, map(_NUMBERED.fullmatch, columns)):
        series.setdefault(match[1], {})[int(match[2])] = columns[match[0]]
    numbered = [[members[number] for number in sorted(members)] for members in series.values() if len(members) > 1]

    def named(names: list[str]) -> list[list[str]]:
        return [[columns[name]] for name in names if name in columns]

    return named(_LISTS[:1]) or numbered or named(_LISTS) or named([*_UNITS, "text"]) or named(_TEXTS)


def no_layout(place: str, header: Iterable[object], reading: ReadOptions) -> ValueError:
    wanted = f"column {reading.column!r}" if reading.column else '"sentences", "text" or like column with text in it'
    return UsageError(f"{place} has no {wanted}, only {list(header)!s:.200}. Name the text's with --column.")


def read_rows(rows: Iterator[Row], layout: Layout, name: str, reading: ReadOptions) -> Records:
    glimpse = list(itertools.islice(rows, _GLIMPSE))
    cells = [row for _, row in glimpse if isinstance(row, dict)]
    rows = itertools.chain(glimpse, rows)
    is_one_string = len(layout.columns) == 1 and all(_is_plain(row.get(layout.columns[0])) for row in cells)
    if cells and is_one_string:
        owner = _owner_column(cells, layout, name, reading)
        if owner or layout.is_a_sentence_a_row:
            yield from _read_groups(rows, layout.columns[0], owner)
            return
    for place, row in rows:
        yield row if isinstance(row, ValueError | TypeError) else row_record(place, row, layout)


def row_record(place: str, row: dict[str, Any], layout: Layout) -> Record | ValueError | TypeError:
    cells = [row.get(column) for column in layout.columns]
    fields = {column: value for column, value in row.items() if column not in layout.columns}
    try:
        if len(cells) > 1:
            return Record(place, as_sentences([cell for cell in cells if not _is_empty(cell)], place), fields)
        if cells[0] is None:
            return UsageError(f"{place} has nothing in {layout.columns[0]!r}. Fill it, or pass --on-error skip.")
        content = _as_list(cells[0], layout.columns[0]) if isinstance(cells[0], str) else cells[0]
        if isinstance(content, str):
            # Running text is kept as a field too, since splitting it loses its layout.
            return Record(place, content, fields if key(layout.columns[0]) == "sentences" else row)
        return Record(place, as_sentences({"sentences": content}, place), fields)
    except (TypeError, ValueError) as error:
        return error


def _as_list(cell: str, column: str = "") -> list | str:
    """A list that was saved as JSON, as Python prints it, or with separators. Other text stays as it is."""
    # Running text may merely speak of the separator.
    if SEPARATOR in cell.lower() and (key(column) in _LISTS or all(map(is_finished, split_joined(cell)[:-1]))):
        return split_joined(cell)
    if re.fullmatch(r"""\[\s*(["'].*["']\s*)?\]""", cell.strip(), re.DOTALL):
        with contextlib.suppress(ValueError):
            return json.loads(cell)
        with contextlib.suppress(ValueError, SyntaxError):
            # NumPy prints an array without commas, and Python would join its strings into one.
            strings = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", cell)
            if "".join(ast.literal_eval(cell.strip())) == "".join(found := list(map(ast.literal_eval, strings))):
                return found
    return cell


def _is_plain(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and isinstance(_as_list(cell), str))


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _owner_column(rows: list[dict[str, Any]], layout: Layout, name: str, reading: ReadOptions) -> str | None:
    """The column that says which document a row belongs to."""
    others = [column for column in rows[0] if column not in layout.columns]
    if reading.id_column:
        if found := [column for column in others if key(column) == key(reading.id_column)]:
            return found[0]
        raise UsageError(f"{name} has no column {reading.id_column!r} for --id-column, only {others}.")

    def repeats(column: str) -> bool:
        values = [str(row.get(column)).strip() for row in rows if not _is_empty(row.get(column))]
        # A spreadsheet's merged cells leave the id on a document's first row alone.
        return bool(values) and len(set(values)) < (len(rows) if layout.is_a_sentence_a_row else len(values))

    patterns = _IDS if layout.is_a_sentence_a_row else _IDS[:3]
    owners = (column for pattern in patterns for column in others if re.fullmatch(pattern, key(column)))
    owner = next(filter(repeats, owners), None)
    if layout.is_a_sentence_a_row:
        if others and not owner:
            warnings.warn(
                f"{name} was read as one document, a sentence a row. If one of {others} tells documents apart, name it "
                "with --id-column.",
                stacklevel=2,
            )
    elif owner and 2 * sum(
        len(split_text(row.get(layout.columns[0]) or "", reading.language)) > 1 for row in rows
    ) > len(rows):
        warnings.warn(
            f"{name} was read as a text a row, though {owner!r} repeats. To join such rows, pass --id-column {owner}.",
            stacklevel=2,
        )
        return None
    return owner


def _read_groups(rows: Iterator[Row], column: str, owner: str | None) -> Records:
    """A document's rows need not be neighbours. They are gathered on disk, so that memory stays bounded."""
    with contextlib.closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE rows (owner, row)")
        current = ""
        for place, row in rows:
            if not isinstance(row, dict):
                yield row
                continue
            if owner and not _is_empty(row.get(owner)):
                current = ascii(str(row[owner]).strip())
            database.execute("INSERT INTO rows VALUES (?, ?)", (current, pickle.dumps((place, row))))
        query = "SELECT MIN(rowid) OVER (PARTITION BY owner) AS first, row FROM rows ORDER BY first, rowid"
        for _, group in itertools.groupby(database.execute(query), lambda found: found[0]):
            yield _group_record([pickle.loads(row) for _, row in group], column, owner)


def _group_record(members: list[Row], column: str, owner: str | None) -> Record | ValueError | TypeError:
    place, first = members[0]
    rows = [row for _, row in members if not _is_empty(row.get(column))]
    others = [name for name in first if name not in (column, owner)]
    if positions := [name for name in others if _POSITION.fullmatch(key(name))]:
        # Labels that are not numbers say nothing certain of the order.
        with contextlib.suppress(KeyError, TypeError, ValueError):
            rows = sorted(rows, key=lambda row: float(str(row[positions[0]]).replace(",", ".")))
    fields = {owner: first[owner]} if owner else {}
    for name in others:
        values = [row.get(name) for row in rows] or [first[name]]
        fields[name] = values[0] if all(value == values[0] for value in values) else values
    try:
        return Record(place, as_sentences([row[column] for row in rows], place), fields)
    except TypeError as error:
        return error
