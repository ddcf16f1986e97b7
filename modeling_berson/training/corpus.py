"""The documents that a run trains and validates on."""

import math
import random
import warnings
from dataclasses import dataclass

from ..checks import UsageError, check_names
from ..data.domains import Domains, find_domains, read_domains
from ..data.records import ReadOptions
from ..data.sampling import draw, sample
from .arguments import RunArguments


@dataclass
class Corpus:
    available: dict[str, int]  # each domain's training documents, before any are left out
    training: Domains
    validation: Domains  # to choose a checkpoint on
    report: Domains  # to calibrate it on, and for its card
    quotable: Domains  # for the card to quote failures from, if not from `report`


def read_corpus(run: RunArguments, seed: int) -> Corpus:
    available, training, validation = {}, {}, {}
    reading = ReadOptions.of(run)
    for name, source in find_domains(str(run.data), reading).items():
        if (splits := source.splits) and "train" not in splits:
            raise UsageError(f"{source.name} has no train split, only {' and '.join(splits)}. Name a file with --data.")
        documents = source.documents("train" if splits else None)
        available[name] = len(documents)
        lengths = [len(one) for one in documents if len(one) >= 2]
        if not lengths:
            raise UsageError(f"{source.name} has no document of at least two sentences. Check its form.")
        training[name] = [one for one in documents if 2 <= len(one) <= (run.max_train_sentences or len(one))]
        if not training[name]:
            raise UsageError(
                f"The shortest document of {source.name} has {min(lengths)} sentences, and --max-train-sentences is "
                f"{run.max_train_sentences}. Raise that limit, or train without this data."
            )
        if "validation" in splits and not run.validation_data:
            validation[name] = source.documents("validation")
    if run.validation_data:
        validation = read_domains(run.validation_data, None, reading)
    seen = {tuple(document) for documents in training.values() for document in documents}
    checked = [tuple(document) for documents in validation.values() for document in documents]
    if 10 * (shared := sum(document in seen for document in checked)) > len(checked):
        warnings.warn(
            f"{shared} of the {len(checked)} validation documents are trained on too, so their figures flatter the "
            "model. Validate on others.",
            stacklevel=2,
        )
    if isinstance(credits := run.card_text().credits, dict):
        check_names(credits, list(available), "domain in the card's credits")
    check_names(weights := run.weights(), list(available), "domain in --domain-weights")
    for name, weight in weights.items():
        training[name] = draw(training[name], math.ceil(weight * len(training[name])), seed)
    # A document that cannot be misordered would flatter the card, and mislead the calibration.
    telling = {name: kept for name in validation if (kept := [one for one in validation[name] if len(one) > 1])}
    if run.calibrate and not telling:
        raise UsageError("--calibrate needs documents to validate on. Pass --validation-data.")
    quotable = run.card_text().quote_from
    return Corpus(
        available,
        sample(training, run.max_train_samples, seed, run.max_repeats),
        sample(validation, run.max_eval_samples, seed),
        sample(telling, run.max_report_samples or run.max_eval_samples, seed),
        read_domains(quotable, None) if quotable else {},
    )


def batches_by_length(documents: list[list[str]], sentences: int, seed: int) -> list[list[list[str]]]:
    """Batches of at most this many sentences, padding included. A longer document is a batch by itself.

    >>> [list(map(len, batch)) for batch in batches_by_length([["."] * size for size in (9, 2, 3, 2, 3)], 6, seed=0)]
    [[2, 2], [3, 3], [9]]
    """
    batches: list[list[list[str]]] = []
    for document in sorted(random.Random(seed).sample(documents, len(documents)), key=len):
        if not batches or (len(batches[-1]) + 1) * len(document) > sentences:
            batches.append([])
        batches[-1].append(document)
    return batches


def batches_by_tokens(documents: list[list[str]], lengths: list[int], tokens: int, seed: int) -> list[list[list[str]]]:
    """Batches of at most this many tokens. A longer document is a batch by itself.

    Every document of a batch has the same weight in its loss, so those with like numbers of sentences go together.

    >>> batches_by_tokens([["a"], ["b", "c"], ["d", "e", "f"]], lengths=[4, 5, 12], tokens=10, seed=0)
    [[['a'], ['b', 'c']], [['d', 'e', 'f']]]
    """
    batches: list[list[list[str]]] = []
    shuffled, filled = random.Random(seed).sample(list(zip(documents, lengths, strict=True)), len(documents)), 0
    for document, length in sorted(shuffled, key=lambda pair: len(pair[0])):
        if not batches or filled + length > tokens:
            batches.append([])
            filled = 0
        batches[-1].append(document)
        filled += length
    return batches
