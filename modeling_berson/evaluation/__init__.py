"""Measures of an order's quality. `evaluate.load(EVALUATE_MODULE)` gives them as an `evaluate` metric."""

from pathlib import Path

from .metrics import ordering_metrics

EVALUATE_MODULE = str(Path(__file__).with_name("sentence_ordering.py"))

__all__ = ["EVALUATE_MODULE", "ordering_metrics"]
