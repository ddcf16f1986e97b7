"""Finds a labelled list inside running text, such as "… (A) one (B) another", whatever its punctuation."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

_ALPHABETS = [
    *(
        list(letters)
        for start in map(string.ascii_uppercase.index, "APOW")
        for letters in (string.ascii_uppercase[start:][:9], string.ascii_lowercase[start:][:9])
    ),
    [str(number) for number in range(1, 13)],
    [f"S{number}" for number in range(1, 13)],
    *(numerals.split() for numerals in ("i ii iii iv v vi vii viii", "I II III IV V VI VII VIII")),
]
_NAME = r"S ?\d{1,2}|\d{1,2}|[ivx]{1,4}|[IVX]{1,4}|[A-Za-z]"
_MARK = re.compile(
    rf"""(?P<bracket>[(\[{{])\s?(?P<enclosed>{_NAME})\.?\s?[)\]}}][.:]?
    | (?:(?<![\w'\u2019(\[$£.,-])|(?<=\D[.,])(?<!\b[A-Za-z]\.)|(?<=\d\.)(?=[A-Z]))
      (?:(?:Sentence|Part|Statement)\ )?
      (?P<bare>{_NAME})\s?(?P<sign>\.?\)|[.:](?!\d|[A-Za-z]\.)|[-\u2013\u2014]+(?=\s|[A-Z]))
    | ^[ \t]*(?P<opening>{_NAME})(?=[ \t]+\S)""",
    re.VERBOSE | re.MULTILINE,
)
# What follows a label that the directions merely mention, as in "(P), (Q) and (R)".
_MENTION = re.compile(rf"\s*(?:[,&/]|(?:and|or|to)\s+[(\[]?(?:{_NAME})\b(?!\s+[a-z]{{4}})[)\]]|\Z)")


@dataclass(frozen=True)
class Mark:
    name: str
    style: str
    start: int
    end: int


def with_labels_first(text: str) -> str:
    """Some exams put each label after its part: "… the roof (P) / to mend (Q)"."""
    marks = [Mark(match["enclosed"], "(", *match.span()) for match in _MARK.finditer(text) if match["bracket"]]
    run = next((run for run in runs(marks) if not text[run[-1].end :].strip(" ./\n")), None)
    if not run:
        return text
    directions = re.match(r"(?s).*(?:[:.?]\s|\n)", text[: run[0].start].rstrip(" ."))
    starts = [directions.end() if directions else 0, *(mark.end for mark in run[:-1])]
    parts = [text[start : mark.start].strip(" /\n") for start, mark in zip(starts, run, strict=True)]
    # Otherwise it is the last part that is missing.
    if not all(parts) or not (starts[0] or text[run[0].end :].lstrip().startswith("/")):
        return text
    return text[: starts[0]] + " ".join(f"({mark.name}) {part}" for mark, part in zip(run, parts, strict=True))


def find_marks(text: str) -> list[Mark]:
    """All that could be a label."""
    marks, is_mentioned = [], False
    for match in _MARK.finditer(text):
        ends_a_mention = is_mentioned and _continues_a_list(text, match.start())
        is_mentioned = bool(_MENTION.match(text, match.end()))
        if not is_mentioned and not ends_a_mention:
            name = (match["enclosed"] or match["bare"] or match["opening"]).replace(" ", "")
            marks.append(Mark(name, "(" if match["bracket"] else match["sign"] or "", match.start(), match.end()))
    return marks


def _continues_a_list(text: str, start: int) -> bool:
    return bool(re.search(r"[)\].]\s*(?:,|&|,? ?and|,? ?or|to)\s*$", text[max(0, start - 10) : start]))


def runs(marks: list[Mark]) -> Iterator[list[Mark]]:
    """Each list of two or more that counts from its alphabet's start: in one style, and then in any but the bare."""
    styles = [[style] for style in dict.fromkeys(mark.style for mark in marks)]
    for allowed in [*styles, [style for [style] in styles if style]]:
        for alphabet in _ALPHABETS:
            own = [mark for mark in marks if mark.style in allowed and mark.name in alphabet]
            names = [mark.name for mark in own]
            if len(own) > 1 and sorted(names) == sorted(alphabet[: len(own)]):
                yield own
                continue
            run: list[Mark] = []
            for mark in own:
                if mark.name == alphabet[0]:
                    # A question's own number, or an earlier list, may have begun the same way.
                    yield from [run] * (len(run) > 1)
                    run = [mark]
                elif run and len(run) < len(alphabet) and mark.name == alphabet[len(run)]:
                    run.append(mark)
            yield from [run] * (len(run) > 1)
