"""One pass of the finished model over validation documents, which both calibrates it and fills its card."""

import time
from dataclasses import dataclass
from statistics import median_low

import torch
from tqdm.auto import tqdm
from transformers import PreTrainedTokenizerBase

from ..checks import UsageError
from ..evaluation.outcomes import Case, Outcome, brier_score
from ..inference.tuning import resolve_backend, resolve_dtype, tuned_copy
from ..inputs.batching import batches
from ..modeling import BersonForSentenceOrdering
from ..processing import BersonProcessor

# From 0.5 to 4 in steps of 4%. Searching with them all costs a fraction of reading the documents.
_TEMPERATURES = [round(2 ** (step / 16), 3) for step in range(-16, 33)]
# Longer documents are slow to search, and so seldom perfect that they say little of the temperature.
_MOST_SENTENCES = 12


@dataclass
class Assessment:
    outcomes: list[Outcome]
    temperature: float
    seconds: float
    precision: str


@torch.no_grad()
def assess(
    model: BersonForSentenceOrdering,
    tokenizer: PreTrainedTokenizerBase,
    cases: list[Case],
    num_beams: int,
    *,
    calibrate: bool = False,
) -> Assessment:
    """To `calibrate` is to take the temperature at which `score` best foretells a perfect match."""
    backend = resolve_backend("auto", model, model.device, "auto")
    dtype = resolve_dtype("auto", model.device, backend)
    tuned, processor = tuned_copy(model, model.device, dtype, backend), BersonProcessor(tokenizer, model.config)
    temperatures = _TEMPERATURES if calibrate else [model.config.step_temperature]
    seconds = 0.0

    def search(cases: list[Case], temperatures: list[float]) -> dict[float, list[Outcome]]:
        nonlocal seconds
        results: dict[float, list[tuple[list[int], float]]] = {temperature: [] for temperature in temperatures}
        for batch in batches(tqdm([case.shuffled for case in cases], "Assessing", unit="document", disable=not cases)):
            start = time.perf_counter()
            inputs = processor(batch).to(model.device)
            encoded = tuned.encode(**inputs)
            for number, (temperature, found) in enumerate(results.items()):
                tuned.config.step_temperature = temperature
                best = encoded.search(num_beams)
                if best["log_probabilities"].isnan().any():
                    raise UsageError("The trained model's output is not a number. Train it at a lower learning rate.")
                found += zip(best["orders"].tolist(), best["log_probabilities"].exp().tolist(), strict=True)
                if number == 0:
                    seconds += time.perf_counter() - start
        return {
            temperature: [
                Outcome(case, order[: len(case.shuffled)], score)
                for case, (order, score) in zip(cases, found, strict=True)
            ]
            for temperature, found in results.items()
        }

    longest = max(_MOST_SENTENCES, median_low(len(case.shuffled) for case in cases))
    outcomes = search([case for case in cases if len(case.shuffled) <= longest], temperatures)
    temperature = tuned.config.step_temperature = min(outcomes, key=lambda value: brier_score(outcomes[value]))
    others = search([case for case in cases if len(case.shuffled) > longest], [temperature])
    precision = "int8" if backend == "int8" else str(dtype).removeprefix("torch.")
    return Assessment(outcomes[temperature] + others[temperature], temperature, seconds, precision)
