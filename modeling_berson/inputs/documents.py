"""What a caller passes, as checked documents."""

import itertools
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..checks import UsageError, UsageTypeError
from ..exams.question import Exam
from ..exams.reading import read_exam
from .batching import MAX_CANDIDATES, WIDE_BEAM
from .constraints import Constraints, read_constraints
from .languages import ENGLISH, detect_language, is_foreign
from .objects import holds_objects, text_of
from .options import CallOptions
from .splitting import ONE_PAGE, split_text

# How many items are looked at to tell a slip, and from what length a string passes for an article.
_GLIMPSE, _ARTICLE = 3, 300
_SENTENCE_BREAK = re.compile(r"\w{3}[.!?]\W?\s+[^\sa-z0-9]|。.")
_ARTICLES = (
    "A list of strings is one document, and these hold several sentences each. To order the sentences within each, "
    'call orderer([{"text": text} for text in texts]). If they are paragraphs, pass unit="paragraph".'
)
_CHUNKS = (
    "Each dict of a list is a document of its own, and these hold one sentence each, so nothing was ordered. To order "
    'the dicts themselves, call orderer(items, key="text").'
)


@dataclass(frozen=True)
class Document:
    """The units to order, and what their caller said of them.

    Attributes:
        items: The caller's own objects, one for each sentence, if a `key` gave the sentences.
        warnings: What reading it gave cause for, which its result passes on.
        name: What messages call it.
        stated_language: Its language, if the caller has named that.
    """

    sentences: list[str]
    constraints: Constraints | None = None
    exam: Exam | None = None
    items: list | None = None
    warnings: tuple[str, ...] = ()
    name: str = field(default="A document", compare=False)
    stated_language: str | None = None

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def texts(self) -> list[str]:
        """What the model reads."""
        return self.exam.texts if self.exam else self.sentences

    @cached_property
    def known_language(self) -> str | None:
        """The code of its language, if that was stated or the detector is sure of it."""
        return self.stated_language or detect_language(self.texts)

    @property
    def language(self) -> str:
        return self.known_language or ENGLISH

    def check_language(self, learnt: list[str] | None, options: CallOptions) -> None:
        """Refuse it if it is clearly in none of the languages that a model has `learnt`."""
        if (
            learnt
            and options.check_language
            and is_foreign(language := options.language or self.known_language, learnt)
        ):
            raise UsageError(
                f"{self.name} is in the language {language!r}, and this model has learnt only "
                f'{", ".join(map(repr, learnt))}. Use model="multilingual" (--model multilingual in the shell), or to '
                "go on regardless pass check_language=False (--no-check-language)."
            )

    def followed_by(self, new: Any, options: CallOptions) -> "Document":
        """Add a sentence or, with a `key`, an object."""
        text = new if isinstance(new, str) else text_of(new, options.key, "The new item")
        _check_size("The new sentence", len(text), "characters", options.max_characters)
        items = None if self.items is None else [*self.items, new]
        return replace(self, sentences=[*self.sentences, text], items=items, constraints=None, exam=None)


def read_inputs(inputs: Any, options: CallOptions) -> Document | list[Document] | Iterator[Document]:
    """One document, a list of them or a stream, as the input's type says."""
    if hasattr(inputs, "columns") and hasattr(inputs, "iloc"):
        raise UsageTypeError(
            'A DataFrame is no input. Pass its rows, orderer(frame.to_dict("records")), or one column.'
        )
    if is_dataset(inputs) and not isinstance(inputs, Iterable):
        inputs = map(inputs.__getitem__, range(len(inputs)))
    if options.key is not None:
        return _read_with_key(inputs, options)
    if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
        return read_document(inputs, "The input", options)
    # Arrays and Series have `tolist`.
    if not isinstance(inputs, list | tuple) and not hasattr(inputs, "tolist"):
        return _read_stream(inputs, options)
    items = list(inputs)
    if not any(isinstance(item, Iterable) and not isinstance(item, str | bytes) for item in items):
        document = read_document(items, "The input", options)
        return _warned([document], _ARTICLES)[0] if _are_articles(document.sentences, options) else document
    # Checked first, so that a bad document does not waste the work on those before it.
    documents = [
        read_document(item if isinstance(item, Mapping) else {"sentences": item}, f"Document {index}", options)
        for index, item in enumerate(items)
    ]
    are_chunks = len(items) > 1 and all(map(_is_chunk, items, documents))
    return _warned(documents, _CHUNKS) if are_chunks else documents


def is_dataset(inputs: object) -> bool:
    """Whether it has a length and items by number, and is no list, array or text."""
    is_plain = isinstance(inputs, str | bytes | Mapping | list | tuple) or hasattr(inputs, "tolist")
    return hasattr(inputs, "__len__") and hasattr(inputs, "__getitem__") and not (is_plain or hasattr(inputs, "iloc"))


def read_document(item: object, name: str, options: CallOptions) -> Document:
    record = item if isinstance(item, Mapping) else {"text" if isinstance(item, str) else "sentences": item}
    exam, notes = None, list[str]()
    if record.get("sentences") is None and record.get("text") is None and record.get("question") is not None:
        _check_size(name, len(str(record["question"])), "characters", options.max_characters)
        exam = read_exam(record["question"], record.get("choices", record.get("options")), name)
        sentences = exam.parts
    elif record.get("sentences") is None and "text" in record:
        if not isinstance(text := record["text"], str):
            raise UsageTypeError(
                f'{name}: "text" is {text!r:.40}, not a string. For a list, use {{"sentences": [...]}}.'
            )
        _check_size(name, len(text), "characters", options.max_characters)
        sentences = split_text(text, options.language, options.unit)
        notes += [ONE_PAGE] * (options.unit == "page" and "\f" not in text and bool(sentences))
    else:
        sentences = as_sentences(record, name)
    _check_size(name, len(sentences), "sentences", options.max_sentences)
    _check_size(name, sum(map(len, sentences)), "characters", options.max_characters)
    if options.beam_width > WIDE_BEAM and options.beam_width * len(sentences) > MAX_CANDIDATES:
        raise UsageError(
            f"{name} has {len(sentences)} sentences, for which top_k and num_beams may be at most "
            f"{max(WIDE_BEAM, MAX_CANDIDATES // len(sentences)):,}. Ask for fewer."
        )
    rules = read_constraints([record, vars(options), {"fixed": exam and exam.fixed}], len(sentences), name)
    return Document(sentences, rules, exam, warnings=tuple(notes), name=name, stated_language=options.language)


def _read_with_key(inputs: Any, options: CallOptions) -> Document | list[Document] | Iterator[Document]:
    """Objects are one document, however they come. Lists of objects are several."""
    if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
        raise UsageTypeError(f"With a key, pass a list of the objects to order, not one {type(inputs).__name__}.")
    rest = iter(inputs)
    first = list(itertools.islice(rest, 1))
    items = itertools.chain(first, rest)
    if not (first and holds_objects(first[0])):
        return _read_objects(items, "The input", options)
    documents = (_read_objects(item, f"Document {index}", options) for index, item in enumerate(items))
    return list(documents) if isinstance(inputs, list | tuple) else documents


def _read_objects(objects: Any, name: str, options: CallOptions) -> Document:
    if isinstance(objects, str | bytes | Mapping) or not isinstance(objects, Iterable):
        raise UsageTypeError(f"{name} must be a list of objects, as the first is, not {type(objects).__name__}.")
    items = list(objects)
    sentences = [text_of(item, options.key, f"{name}, item {index}") for index, item in enumerate(items)]
    return replace(read_document(sentences, name, options), items=items)


def _check_size(name: str, size: int, noun: str, limit: int | None) -> None:
    if limit is not None and size > limit:
        raise UsageError(
            f"{name} has {size:,} {noun}, over the limit of {limit:,}. Split it into several documents, or raise the "
            f"limit with max_{noun}={size} (--max-{noun} in the shell)."
        )


def _read_stream(items: Iterable[object], options: CallOptions) -> Iterator[Document]:
    singles = 0
    for index, item in enumerate(items):
        document = read_document(item, f"Document {index}", options)
        singles += isinstance(item, str) and len(document) == 1
        if singles == index + 1 == 2:
            warnings.warn(
                "Each string of a generator or a column is a document of its own, and these are single sentences. To "
                "order them as one document, pass a list: orderer(list(sentences)).",
                stacklevel=1,
            )
        yield document


def _warned(documents: list[Document], message: str) -> list[Document]:
    warnings.warn(message, stacklevel=5)
    return [replace(document, warnings=(*document.warnings, message)) for document in documents]


def _is_chunk(item: object, document: Document) -> bool:
    return isinstance(item, Mapping) and "text" in item and len(document) == 1


def _are_articles(items: list[str], options: CallOptions) -> bool:
    def is_article(item: str) -> bool:
        return len(_SENTENCE_BREAK.findall(item[: 10 * _ARTICLE])) >= (1 if len(item) >= _ARTICLE else 2)

    return options.unit == "sentence" and bool(items) and all(map(is_article, items[:_GLIMPSE]))


def as_sentences(document: object, name: str) -> list[str]:
    """The sentences of a document given as a sequence of strings, or as a record with "sentences"."""
    if isinstance(document, Mapping):
        if "sentences" not in document:
            raise UsageError(
                f'{name} has no "sentences", only {list(document)}. Pass {{"sentences": [...]}}, or to '
                "order such dicts themselves, name their text with key=."
            )
        document = document["sentences"]
    if isinstance(document, str | bytes | Mapping) or not isinstance(document, Iterable):
        raise UsageTypeError(
            f"{name} must be a list of sentences, not {type(document).__name__}. "
            'Pass, for example, ["She planted it.", "Mia found a seed."].'
        )
    sentences = list(document)
    for index, sentence in enumerate(sentences):
        if not isinstance(sentence, str):
            raise UsageTypeError(f"{name}, sentence {index} is {sentence!r:.40}, not a string. Remove or convert it.")
    return sentences
