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
    decks: dict[int, _Deck] = defaultdict(_Deck)
    for name, documents in sorted(domains.items(), key=lambda item: len(item[1])):
        share = min(size // (len(domains) - len(chosen)), repeats * len(documents))
        chosen[name] = decks[len(documents)].draw(documents, share, seed)
        size -= len(chosen[name])
    return {name: chosen[name] for name in domains if chosen[name]}


def draw(documents: list[list[str]], count: int, seed: int) -> list[list[str]]:
    return _Deck().draw(documents, count, seed)


class _Deck:
    """Draws from domains of one size. It comes back to a place only once it has drawn them all."""

    def __init__(self) -> None:
        self.taken: set[int] = set()

    def draw(self, documents: list[list[str]], count: int, seed: int) -> list[list[str]]:
        rounds, rest = divmod(count, len(documents) or 1)
        generator, every_place = random.Random(seed), set(range(len(documents)))
        free = sorted(every_place - self.taken)
        places = generator.sample(free, min(rest, len(free)))
        if len(places) < rest:
            places += generator.sample(sorted(every_place - set(places)), rest - len(places))
            self.taken.clear()
        self.taken.update(places)
        return documents * rounds + [documents[place] for place in places]
