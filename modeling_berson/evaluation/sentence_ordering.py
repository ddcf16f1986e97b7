"""The metrics as an `evaluate` module. `evaluate.load` copies this file elsewhere, so its imports are absolute."""

from typing import Any

import datasets
import evaluate

from modeling_berson import ordering_metrics


class SentenceOrdering(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        order = datasets.List(datasets.Value("int64"))
        return evaluate.MetricInfo(
            description="Kendall's tau, accuracy, perfect match ratio and other measures of a predicted order.",
            citation="",
            inputs_description=ordering_metrics.__doc__,
            features=datasets.Features({"predictions": order, "references": order}),
        )

    def _compute(
        self, predictions: Any, references: Any, sentences: Any = None, extended: bool = False
    ) -> dict[str, float]:
        return ordering_metrics(predictions, references, sentences, extended=extended)
