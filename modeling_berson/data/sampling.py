"""Seeded samples, the same for training and for `berson evaluate`."""

import random


def sample(documents: list[list[str]], size: int | None, seed: int) -> list[list[str]]:
    return random.Random(seed).sample(documents, size) if size and size < len(documents) else documents
