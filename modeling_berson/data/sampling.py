"""Seeded samples, the same for training and for `berson evaluate`."""

import random

from .domains import Domains


def sample(domains: Domains, size: int | None, seed: int) -> Domains:
    """At most `size` documents, in equal shares. What a small domain cannot supply, the others make up.

    >>> {name: len(kept) for name, kept in sample({"a": [[]] * 9, "b": [[]], "c": [[]] * 5}, 7, seed=0).items()}
    {'a': 3, 'b': 1, 'c': 3}
    """
    if size is None:
        return domains
    chosen: Domains = {}
    for name, documents in sorted(domains.items(), key=lambda item: len(item[1])):
        share = size // (len(domains) - len(chosen))
        chosen[name] = random.Random(seed).sample(documents, share) if share < len(documents) else documents
        size -= len(chosen[name])
    return {name: chosen[name] for name in domains if chosen[name]}
