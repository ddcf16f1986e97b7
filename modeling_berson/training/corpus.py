"""The documents that a run trains and validates on."""

from dataclasses import dataclass
from pathlib import Path

from ..configuration import check_names
from ..data.domains import Domains, find_domains, read_domains
from ..data.formats import read_documents
from ..data.loading import find_splits
from ..data.sampling import sample
from .arguments import RunArguments


@dataclass
class Corpus:
    available: dict[str, int]  # each domain's training documents, before any are left out
    training: Domains
    validation: Domains  # to choose a checkpoint on
    report: Domains  # to calibrate it on, and for its card


def read_corpus(run: RunArguments, seed: int) -> Corpus:
    available, training, validation = {}, {}, {}
    for name, place in find_domains(str(run.data)).items():
        path = Path(place).expanduser()
        splits = find_splits(path) if path.is_dir() else {"train": path}
        if "train" not in splits:
            raise ValueError(f"{place} has no train split, only {' and '.join(splits)}. Name a file with --data.")
        documents = read_documents(splits["train"])
        available[name] = len(documents)
        training[name] = [one for one in documents if 2 <= len(one) <= (run.max_train_sentences or len(one))]
        if not training[name]:
            limit = f" and at most {run.max_train_sentences}" if run.max_train_sentences else ""
            raise ValueError(f"{splits['train']} has no document of at least two sentences{limit}. Check its form.")
        if "validation" in splits and not run.validation_data:
            validation[name] = read_documents(splits["validation"])
    if run.validation_data:
        validation = read_domains(run.validation_data, None)
    if isinstance(credits := run.card_text().credits, dict):
        check_names(credits, list(available), "domain in the card's credits")
    # A document that cannot be misordered would flatter the card, and mislead the calibration.
    telling = {name: kept for name in validation if (kept := [one for one in validation[name] if len(one) > 1])}
    if run.calibrate and not telling:
        raise ValueError("--calibrate needs documents to validate on. Pass --validation-data.")
    return Corpus(
        available,
        sample(training, run.max_train_samples, seed, run.max_repeats),
        sample(validation, run.max_eval_samples, seed),
        sample(telling, run.max_report_samples or run.max_eval_samples, seed),
    )
