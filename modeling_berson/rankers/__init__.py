"""Learning to rank: the survey's methods on queries of graded items, whether LETOR's or a document's sentences."""

from . import kernels, linear, stumps, trees  # Importing a learner registers it.
from .estimator import Ranker, list_rankers

__all__ = ["Ranker", "kernels", "linear", "list_rankers", "stumps", "trees"]
