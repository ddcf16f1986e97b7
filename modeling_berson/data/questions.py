"""Rows that hold an exam question, with its options and its answer."""

import re

from ..checks import UsageError
from ..inputs.exams import Exam
from .columns import as_list, is_empty, key
from .records import Record

_OPTIONS = re.compile("options|choices")
_ONE_OPTION = re.compile(r"(option|choice|opt)[a-h1-8]|[a-h]")
_ANSWER = re.compile("(correct)?(answer|ans|option|choice)(key|index)?|correct|key|label|solution")


def question_record(place: str, row: dict, column: str) -> Record:
    filled = {name: value for name, value in row.items() if not is_empty(value)}
    choices = next((value for name, value in filled.items() if _OPTIONS.fullmatch(key(name))), None)
    if choices is None:
        choices = [value for name, value in filled.items() if _ONE_OPTION.fullmatch(key(name))]
    choices = as_list(choices) if isinstance(choices, str) else choices
    return Record(place, row.get(column) or "", row, question={"question": row.get(column), "choices": choices})


def answer_of(record: Record) -> object:
    return next((value for name, value in record.fields.items() if _ANSWER.fullmatch(key(name))), None)


def true_orders(questions: list[tuple[Record, Exam]]) -> list[list[int] | UsageError]:
    """An answer is an order, or an option's letter or number. Only the whole file shows where its numbers start."""
    answers = [str(answer_of(record)).strip(" ().").removesuffix(".0").casefold() for record, _ in questions]
    answers = [answer.removeprefix("option").strip(" (") for answer in answers]
    numbers = [
        (int(one), len(exam.choices))
        for one, (_, exam) in zip(answers, questions, strict=True)
        if re.fullmatch(r"\d", one)
    ]
    starts = [start for start in (0, 1) if all(start <= number < start + count for number, count in numbers)]
    if numbers and len(starts) != 1:
        raise UsageError(
            f"{questions[0][0].place}: the answers do not show whether options count from 0 or from 1. Give each as "
            "its option's letter, or as the order itself."
        )

    def order(record: Record, exam: Exam, answer: str) -> list[int] | UsageError:
        found = exam.order_in(answer_of(record))
        if re.fullmatch(r"[a-z\d]", answer):
            index = int(answer) - starts[0] if answer.isdecimal() else ord(answer) - ord("a")
            found = exam.choices[index] if index < len(exam.choices) else None
        return found or UsageError(
            f"{record.place} needs an `answer` that is an order of {', '.join(exam.labels)}, or the letter or "
            f"number of an option that is one. It has {answer_of(record)!r:.40}."
        )

    return [order(*question, answer) for question, answer in zip(questions, answers, strict=True)]
