"""Hides the true order of documents before a model sees them."""

import random
from collections.abc import Iterable


def shuffle_documents(documents: Iterable[list[str]], seed: int) -> tuple[list[list[str]], list[list[int]]]:
    """The shuffled documents, and the orders that restore them."""
    generator = random.Random(seed)
    shuffled, references = [], []
    for document in documents:
        origins = generator.sample(range(len(document)), len(document))
        shuffled.append([document[origin] for origin in origins])
        references.append(sorted(range(len(document)), key=origins.__getitem__))
    return shuffled, references
