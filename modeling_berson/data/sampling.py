"""Seeded samples, the same for training and for `berson evaluate`."""

import random

from .domains import Domains


def sample(domains: Domains, size: int | None, seed: int, repeats: int = 1) -> Domains:
    """At most `size` documents, in equal shares. What a small domain cannot supply, the others make up.

    A document is drawn up to `repeats` times, but not again until all of its domain have been.

    >>> {name: len(kept) for name, kept in sample({"a": [[]] * 9, "b": [[]], "c": [[]] * 5}, 7, seed=0).items()}
    {'a': 3, 'b': 1, 'c': 3}
    >>> sorted(sample({"a": [["a"]] * 9, "b": [["b"]]}, 6, seed=0, repeats=2)["b"])
    [['b'], ['b']]
    """
    if size is None:
        return domains
    chosen: Domains = {}
    for name, documents in sorted(domains.items(), key=lambda item: len(item[1])):
        share = min(size // (len(domains) - len(chosen)), repeats * len(documents))
        chosen[name] = draw(documents, share, seed)
        size -= len(chosen[name])
    return {name: chosen[name] for name in domains if chosen[name]}


def draw(documents: list[list[str]], count: int, seed: int) -> list[list[str]]:
    rounds, rest = divmod(count, len(documents) or 1)
    return documents * rounds + random.Random(seed).sample(documents, rest)
