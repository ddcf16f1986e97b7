"""One pass of the finished model over validation documents, which both calibrates it and fills its card."""

import time
from dataclasses import dataclass
from typing import Any

import torch
from tqdm.auto import tqdm

from ..batching import batches
from ..evaluation.outcomes import Case, Outcome, brier_score
from ..inference import resolve_dtype, tuned_copy
from ..processing import BersonProcessor

# From 0.5 to 4 in steps of 4%. Searching with them all costs a fraction of reading the documents.
_TEMPERATURES = [round(2 ** (step / 16), 3) for step in range(-16, 33)]


@dataclass
class Assessment:
    outcomes: list[Outcome]
    temperature: float
    seconds: float
    dtype: torch.dtype


@torch.no_grad()
def assess(model: Any, tokenizer: Any, cases: list[Case], num_beams: int, *, calibrate: bool = False) -> Assessment:
    """To `calibrate` is to take the temperature at which `score` best foretells a perfect match."""
    dtype = resolve_dtype("auto", model.device, "torch")
    tuned, processor = tuned_copy(model, model.device, dtype, "torch"), BersonProcessor(tokenizer, model.config)
    temperatures = _TEMPERATURES if calibrate else [model.config.step_temperature]
    results: dict[float, list[Any]] = {temperature: [] for temperature in temperatures}
    seconds = 0.0
    for batch in batches(tqdm([case.shuffled for case in cases], "Assessing", unit="document")):
        start = time.perf_counter()
        inputs = processor(batch).to(model.device)
        encoded = tuned._encode(**inputs)
        for number, (temperature, found) in enumerate(results.items()):
            tuned.config.step_temperature = temperature
            best = tuned._search(*encoded, inputs["sentence_ids"], num_beams)
            if best.log_probabilities.isnan().any():
                raise ValueError("The trained model's output is not a number. Train it at a lower learning rate.")
            found += zip(best.orders.tolist(), best.log_probabilities.exp().tolist(), strict=True)
            if number == 0:
                seconds += time.perf_counter() - start
    outcomes = {
        temperature: [
            Outcome(case, order[: len(case.shuffled)], score) for case, (order, score) in zip(cases, found, strict=True)
        ]
        for temperature, found in results.items()
    }
    temperature = min(outcomes, key=lambda temperature: brier_score(outcomes[temperature]))
    return Assessment(outcomes[temperature], temperature, seconds, dtype)
