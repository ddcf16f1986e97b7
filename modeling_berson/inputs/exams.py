"""Para-jumbles: exam questions that ask for the order of labelled parts, as people type them."""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..checks import UsageError, UsageTypeError
from .typed_lists import Mark, find_marks, runs, with_labels_first

# What follows the last part: the question itself, or where it was set.
_CLOSING = re.compile(
    r"""(?i:\b(?:(?:the|which)\b[^.?!]{0,50})?\b(?:correct|proper|right|logical|best)\s+(?:sequence|order|arrangement|option)
    | \b(?:choose|select|pick|find)\b[^.?!]{0,40}\b(?:option|order|sequence|answer)
    | \b(?:options?|choices?|codes?|answer|ans|source|directions?)\s*: | \basked\ in\b)
    | \b(?:SSC|CGL|CHSL|IBPS|UPSC|RRB|CDS|NDA)\b | \b(?:Level|Shift|Tier|Paper|Slot)[\s-]*[\dIV]+\b""",
    re.VERBOSE,
)
_LAST_STOP = re.compile(r"""(?s).*[.!?]["'”\u2019]?(?=\s+[\[(A-Z0-9])""")
_GIVEN = re.compile(
    r"(?i)\b(first|opening|last|closing)(?: and (?:the )?(last|final|sixth))? (?:sentence|part|statement|line)s?\b"
    r"(?: \(?\w\)?)? (?:is|are|has been|have been) (?:already )?"
    r"(?:given|fixed|in (?:the |its |their )?(?:correct|right|place))"
)
_FRAME_WORD = re.compile(r"(?i)\b(first|opening|last|closing)(?: (?:sentence|part|line))?\s*:")


@dataclass(frozen=True)
class Exam:
    labels: list[str]
    parts: list[str]  # as typed, with their labels
    texts: list[str]  # without them
    fixed: dict[int, int]
    # The order that each offers, or None for the like of "None of these".
    choices: list[list[int] | None]

    def order_in(self, written: object) -> list[int] | None:
        """The whole order that "BDAC" stands for. The parts that it leaves out keep their places."""
        text = " ".join(map(str, written)) if isinstance(written, list | tuple) else str(written)
        indices = {label.casefold(): index for index, label in enumerate(self.labels)}
        tokens = re.findall(r"[^\W_]+", re.sub(r"(?i)\band\b|\bthen\b", " ", text[:200]).casefold())
        free = [index for index in range(len(self.labels)) if index not in self.fixed]
        # It may stand behind a label of its own.
        for own in (tokens, tokens[1:]):
            names = [name for token in own for name in ([token] if token in indices else re.findall(r"s\d|.", token))]
            if all(f"s{name}" in indices for name in names):
                names = [f"s{name}" for name in names]
            order = [indices.get(name, -1) for name in names]
            inner = sorted(order) in (free, [index for index in range(len(indices)) if index in order])
            if (
                inner
                and len(order) >= max(2, len(indices) - 2)
                and all(one in (0, len(indices) - 1) for one in set(indices.values()) - set(order))
            ):
                moved = iter(order)
                return [next(moved) if index in order else index for index in range(len(indices))]
        return None


def read_exam(question: object, choices: object, name: str) -> Exam:
    if not isinstance(question, str):
        raise UsageTypeError(f'{name}: "question" is {question!r:.40}, not a string.')
    body, typed_choices = _without_choices(question)
    marks = find_marks(body := with_labels_first(body))
    found = max(runs(marks), key=len, default=None)
    if not found:
        seen = ", ".join(dict.fromkeys(body[mark.start : mark.end].strip() for mark in marks[:8])) or "no label"
        raise UsageError(
            f"{name} has no labelled parts to order: {seen} was found. Label each part in turn, like (A), (B), (C)."
        )
    first, last = _frames(body, marks, found)
    own = [*first, *found, *last]
    starts = sorted(mark.start for mark in own)
    ends = dict(itertools.pairwise([*starts, _end_of_parts(body, max(mark.end for mark in own))]))
    texts = [body[mark.end : ends[mark.start]].strip() for mark in own]
    if not all(texts):
        raise UsageError(f"{name} has nothing after the label {own[texts.index('')].name}. Add that part's text.")
    given = {word.lower() for match in _GIVEN.findall(body[: starts[0]]) for word in match if word}
    fixed = {0: 0} if first or (not last and given & {"first", "opening"}) else {}
    fixed |= {len(own) - 1: -1} if last or (not first and given - {"first", "opening"}) else {}
    exam = Exam(
        [mark.name for mark in own], [body[one.start : ends[one.start]].strip() for one in own], texts, fixed, []
    )
    offered = list_choices(choices) or typed_choices
    exam.choices.extend(map(exam.order_in, offered))
    if offered and not any(exam.choices):
        raise UsageError(
            f"{name} has the parts {', '.join(exam.labels)}, and no choice is an order of those: {offered!s:.80}. "
            "Check that each part has its label."
        )
    return exam


def list_choices(choices: object) -> list:
    """From a list, from a dict by their labels, or from one string."""
    if isinstance(choices, str):
        cells = [cell for cell in re.split(r"[|;\n]", choices) if cell.strip()]
        return cells if len(cells) > 1 else _without_choices(choices)[1] or re.findall(r"\w{3,}", choices) or cells
    if isinstance(choices, Mapping):
        return list(choices.values())
    return list(choices) if isinstance(choices, Iterable) else []


def _without_choices(question: str) -> tuple[str, list[str]]:
    """The choices are a list whose items hold nothing but labels."""
    for run in sorted(runs(find_marks(question)), key=len, reverse=True):
        stops = [*(mark.start for mark in run[1:]), len(question)]
        items = [question[mark.end : stop].strip() for mark, stop in zip(run, stops, strict=True)]
        orders = [
            re.match(r"(?:(?:S?\d|[A-Z]|[ivx]{1,4}\b|[a-z]\b)(?![a-z])[\s,>\u2013→-]*){2,12}", item) for item in items
        ]
        is_bare = [order and len(item) - order.end() < 3 for order, item in zip(orders, items, strict=True)]
        if all(is_bare[:-1]) and (orders[-1] or len(run) > 2):
            last = orders[-1][0].partition("\n")[0] if orders[-1] else items[-1]
            return question[: run[0].start], [*items[:-1], last]
    return question, []


def _frames(body: str, marks: list[Mark], parts: list[Mark]) -> tuple[list[Mark], list[Mark]]:
    """The marks of a given first part and of a given last one, such as S1 and S6 around P, Q, R and S."""
    worded = [Mark(match[1], "", *match.span()) for match in _FRAME_WORD.finditer(body)]
    others = [mark for mark in marks if mark not in parts and mark.style]
    is_lettered = parts[0].name.isalpha()

    def named(number: int, *words: str) -> list[Mark]:
        names = [f"S{number}", *[str(number)] * is_lettered]
        return [mark for mark in others if mark.name in names] + [one for one in worded if one.name.lower() in words]

    first = [mark for mark in named(1, "first", "opening") if mark.start < parts[0].start][-1:]
    last = (
        named(len(parts) + 1 + len(first), "last", "closing")[-1:] or [one for one in others if one.name == "S6"][-1:]
    )
    # A bare 1 without its last part is the question's number, and a bare last number ends some sentence.
    if [mark.name.isdecimal() for mark in [*first, *last]].count(True) == 1:
        return [mark for mark in first if not mark.name.isdecimal()], [
            mark for mark in last if not mark.name.isdecimal()
        ]
    return first, last


def _end_of_parts(body: str, start: int) -> int:
    tail = body[start:]
    opening = len(tail) - len(tail.lstrip()) + 1
    # A line that opens in lower case only goes on with the one above.
    breaks = re.compile(r"\n\s*\n|\n(?=[ \t]*[^\sa-z])").search(tail, opening)
    closing = _CLOSING.search(tail, opening + 8)
    tail = tail[: min((found.start() for found in (breaks, closing) if found), default=len(tail))].rstrip(" ([")
    # After the last full stop, words without one are the exam's name or date.
    stop = _LAST_STOP.match(tail)
    is_source = (
        stop
        and not re.search(r"""[.!?]["'”\u2019]?\s*$""", tail)
        and (closing or re.search(r"[\d)\]]", tail[stop.end() :]))
    )
    return start + (stop.end() if stop and is_source else len(tail))
