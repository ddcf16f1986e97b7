"""LETOR's files, `grade qid:ID 1:value 2:value … #comment`, and the folds that a folder of them makes."""

import itertools
import math
import re
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from ..checks import UsageError
from .text import TextFile

# LightGBM has gains for no more, and 2^grade would soon drown all else.
MOST_GRADE = 30
# The table is dense, so a slip in a number must not ask for terabytes.
_MOST_FEATURES = 10_000
_LARGEST = float(numpy.finfo(numpy.float32).max)
_FOLDS = 5
_ROLES = {"training": "train(ing(set)?)?", "validation": "vali(d|dation(set)?)?|val|dev", "test": "test(set)?"}


@dataclass
class LetorFile:
    features: NDArray  # [items, width], float32
    grades: NDArray  # [items]
    sizes: NDArray  # [queries]

    def widened(self, width: int) -> NDArray:
        """A feature that a whole file lacks is 0 too."""
        return numpy.pad(self.features, ((0, 0), (0, width - self.features.shape[1])))


class Fold(NamedTuple):
    training: list[LetorFile]
    validation: list[LetorFile]
    test: list[LetorFile]


def read_letor(path: Path, encoding: str | None = None) -> LetorFile:
    columns, values, counts, grades = array("h"), array("f"), [], []
    sizes: dict[str, int] = {}
    for number, line in TextFile(path, str(path), encoding):
        if not (cells := line.partition("#")[0].split()):
            continue
        try:
            grade, query, features = _parse(cells)
            if query in sizes and query != next(reversed(sizes)):
                raise ValueError(f"query {query} comes again, after others. Put each query's lines together")
        except ValueError as error:
            raise UsageError(f"{path}, line {number}: {error}.") from None
        sizes[query] = sizes.get(query, 0) + 1
        grades.append(grade)
        counts.append(len(features))
        columns.extend(features)
        values.extend(features.values())
    if not columns:
        raise UsageError(f"{path} has no features. A line is like `2 qid:10 1:0.5 2:0.1`.")
    table = numpy.zeros((len(grades), max(columns)), dtype=numpy.float32)
    table[numpy.arange(len(grades)).repeat(counts), numpy.asarray(columns) - 1] = values
    return LetorFile(table, numpy.array(grades, dtype=float), numpy.array(list(sizes.values())))


def _parse(cells: list[str]) -> tuple[int, str, dict[int, float]]:
    if not re.fullmatch(r"\+?[0-9]{1,2}(\.0*)?", cells[0]) or float(cells[0]) > MOST_GRADE:
        raise ValueError(f"it opens with {cells[0]!r:.40}. Give a grade there, a whole number from 0 to {MOST_GRADE}")
    if len(cells) < 2 or not re.fullmatch(r"(?i)qid:.+", cells[1]):
        raise ValueError("no `qid:ID` follows the grade. A line is like `2 qid:10 1:0.5 2:0.1`")
    features: dict[int, float] = {}
    for cell in cells[2:]:
        name, _, text = cell.partition(":")
        try:
            column, value = int(name), float(text)
        except ValueError:
            raise ValueError(f"{cell!r:.40} is not like `3:0.5`, a feature's number and its value") from None
        if not 1 <= column <= _MOST_FEATURES:
            raise ValueError(f"it has a feature {name:.20}. Number them from 1 to {_MOST_FEATURES:,}")
        if not math.fabs(value) <= _LARGEST:
            raise ValueError(f"feature {column} is {text:.20}. Give a finite number, or leave it out for 0")
        if column in features:
            raise ValueError(f"it has feature {column} twice. Remove one")
        features[column] = value
    return int(float(cells[0])), cells[1][4:], features


def read_folds(name: str, encoding: str | None = None) -> list[Fold]:
    """From five parts S1 to S5; from folders Fold1 and on; from one folder of the three roles; or from one file."""
    path = Path(name).expanduser()
    if not path.exists():
        raise UsageError(f"{name} does not exist. Check the path.")
    if not path.is_dir():
        return _rotated(_fifths(read_letor(path, encoding), name))
    if _named(path, "S1"):
        return _rotated(
            [read_letor(_one(path, f"S{number}", f"S{number}"), encoding) for number in range(1, _FOLDS + 1)]
        )
    folders = sorted(one for one in path.iterdir() if one.is_dir() and re.fullmatch(r"(?i)fold\d+", one.name)) or [path]
    files = [[_one(folder, pattern, role) for role, pattern in _ROLES.items()] for folder in folders]
    return [Fold(*([read_letor(file, encoding)] for file in own)) for own in files]


def _named(folder: Path, pattern: str) -> list[Path]:
    name = re.compile(rf"(?i)([^.].*[._-])?({pattern})(\.(txt|svm|svmlight|dat))?(\.gz)?")
    return sorted(one for one in folder.iterdir() if one.is_file() and name.fullmatch(one.name))


def _one(folder: Path, pattern: str, role: str) -> Path:
    if len(found := _named(folder, pattern)) > 1:
        raise UsageError(f"{folder} has {' and '.join(one.name for one in found)}. Keep one {role} file there.")
    if not found:
        raise UsageError(
            f"{folder} has no {role} file. Name one file, or a folder with S1.txt to S5.txt, or with train.txt, "
            "vali.txt and test.txt, or with such folders as Fold1 and on."
        )
    return found[0]


def _fifths(whole: LetorFile, name: str) -> list[LetorFile]:
    if len(whole.sizes) < _FOLDS:
        raise UsageError(f"{name} has {len(whole.sizes)} queries, too few for {_FOLDS} folds. Add more.")
    parts = numpy.array_split(whole.sizes, _FOLDS)
    bounds = itertools.pairwise(numpy.cumsum([0, *map(sum, parts)]))
    return [
        LetorFile(whole.features[a:b], whole.grades[a:b], sizes) for (a, b), sizes in zip(bounds, parts, strict=True)
    ]


def _rotated(parts: list[LetorFile]) -> list[Fold]:
    turns = (parts[start:] + parts[:start] for start in range(_FOLDS))
    return [Fold(turn[:3], turn[3:4], turn[4:]) for turn in turns]
