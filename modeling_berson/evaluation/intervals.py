"""95% bootstrap intervals of the metrics."""

from collections.abc import Sequence

import numpy

from .metrics import fractions

_RESAMPLES = 1000

Interval = tuple[float, float]


def resample(runs: Sequence[Sequence[list[int]]], seed: int, system: int = 0) -> dict[str, numpy.ndarray]:
    """Each metric on the documents as they are, and then on each resampling of them.

    `runs` holds the documents' ranks for each training seed, and those are resampled too. With one `seed`, every
    `system` gets the same documents, so that differences between systems are paired.
    """
    scored = [[fractions(ranks, extended=True) for ranks in run] for run in runs]
    # [runs, documents, metrics, earned or possible]
    parts = numpy.array([[list(document.values()) for document in run] for run in scored], dtype=float)
    by_documents, by_runs = numpy.random.default_rng(seed % 2**32), numpy.random.default_rng([seed % 2**32, system, 1])
    totals = [parts.sum((0, 1))]
    for _ in range(_RESAMPLES):
        draws = (_draw(by_runs, len(runs)), _draw(by_documents, len(runs[0])))
        totals.append(numpy.tensordot(numpy.outer(*draws), parts, axes=2))
    earned, possible = numpy.transpose(totals, (2, 1, 0))
    ratios = numpy.divide(earned, possible, out=numpy.ones_like(earned), where=possible > 0)
    return dict(zip(scored[0][0], ratios, strict=True))


def interval(values: numpy.ndarray) -> Interval:
    low, high = numpy.percentile(values[1:], [2.5, 97.5])
    return float(low), float(high)


def mean_interval(earned: numpy.ndarray, possible: numpy.ndarray, seed: int) -> Interval:
    """Of one sum over another, when the documents that they run over are resampled."""
    generator = numpy.random.default_rng(seed % 2**32)
    draws = numpy.array([numpy.ones(len(earned)), *(_draw(generator, len(earned)) for _ in range(_RESAMPLES))])
    return interval(draws @ earned / (draws @ possible))


def _draw(generator: numpy.random.Generator, count: int) -> numpy.ndarray:
    """How often each of `count` items is drawn."""
    return numpy.bincount(generator.integers(count, size=count), minlength=count)
