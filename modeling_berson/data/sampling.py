"""Seeded samples, the same for training and for `berson evaluate`."""

import random
from collections import defaultdict

from .domains import Domains


def sample(domains: Domains, size: int | None, seed: int, repeats: int = 1) -> Domains:
    """At most `size` documents, in equal shares. What a small domain cannot supply, the others make up.

    A document is drawn up to `repeats` times, but not again until all of its domain have been. Domains of equal size
    may be translations of one another, so they are drawn at different places for as long as there are any.

    >>> {name: len(kept) for name, kept in sample({"a": [[]] * 9, "b": [[]], "c": [[]] * 5}, 7, seed=0).items()}
    {'a': 3, 'b': 1, 'c': 3}
    >>> sorted(sample({"a": [["a"]] * 9, "b": [["b"]]}, 6, seed=0, repeats=2)["b"])
    [['b'], ['b']]
    """
    if size is None:
        return domains
    chosen: Domains = {}
    taken: dict[int, set[int]] = defaultdict(set)
    for name, documents in sorted(domains.items(), key=lambda item: len(item[1])):
        share = min(size // (len(domains) - len(chosen)), repeats * len(documents))
        chosen[name] = _draw_elsewhere(documents, share, seed, taken[len(documents)])
        size -= len(chosen[name])
    return {name: chosen[name] for name in domains if chosen[name]}


def draw(documents: list[list[str]], count: int, seed: int) -> list[list[str]]:
    return _draw_elsewhere(documents, count, seed, set())


def _draw_elsewhere(documents: list[list[str]], count: int, seed: int, taken: set[int]) -> list[list[str]]:
    """Draw from the places that are not `taken`, and add those that were drawn. When none is left, all are freed."""
    rounds, rest = divmod(count, len(documents) or 1)
    generator = random.Random(seed)
    places: list[int] = []
    while len(places) < rest:
        if len(taken) == len(documents):
            taken.intersection_update(places)
        free = [place for place in range(len(documents)) if place not in taken]
        places += generator.sample(free, min(rest - len(places), len(free)))
        taken.update(places)
    return documents * rounds + [documents[place] for place in places]
