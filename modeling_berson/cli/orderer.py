"""The model at work for a command, spread over several processes if there are any."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object
from tqdm.auto import tqdm
from transformers.utils import logging

from .. import registration, tasks  # noqa: F401
from ..batching import batches
from ..bundled import locate
from ..documents import Document
from ..loading import load_tokenizer
from ..modeling import BersonForSentenceOrdering
from ..pipelines import SentenceOrderingPipeline, warn_of_cuts
from .parsing import given_options

# Documents a process between two exchanges of results.
_SHARE = 32
# Seconds between two lines of progress in a log.
_LOG_INTERVAL = 30


class Orderer:
    """The pipeline on this process's device. Every process must call it, and the main one gets the results."""

    def __init__(self, flags: argparse.Namespace) -> None:
        device = _device(flags.device)
        self.state = PartialState(cpu=device.type == "cpu")
        if self.state.num_processes > 1:
            device = self.state.device
        logging.disable_progress_bar()
        model = BersonForSentenceOrdering.from_pretrained(locate(flags.model), revision=flags.revision)
        tokenizer = load_tokenizer(locate(flags.model), revision=flags.revision)
        self.pipeline = SentenceOrderingPipeline(
            model, tokenizer, device=device, dtype=flags.dtype, backend=flags.backend, critic=vars(flags).get("critic")
        )
        self.options = self.pipeline._options(given_options(flags))

    def __call__(self, task: str, documents: Iterable[Document], done: int = 0) -> Iterator[Any]:
        """A result for each document, in input order. Only the main process reads `documents`."""
        tally: Counter[str] = Counter()
        stream = self._sharded if self.state.num_processes > 1 else self.pipeline._stream
        pace = {"delay": 2} if sys.stderr.isatty() else {"delay": _LOG_INTERVAL, "mininterval": _LOG_INTERVAL}
        yield from tqdm(
            stream(getattr(tasks, task), iter(documents), self.options, tally),
            total=len(documents) if isinstance(documents, list) else None,
            initial=done,
            unit=" documents",
            disable=not self.state.is_main_process,
            **pace,
        )
        if self.state.is_main_process:
            warn_of_cuts(tally, self.options)

    def _sharded(self, task: Any, documents: Iterable[Document], options: Any, tally: Counter) -> Iterator[Any]:
        rank, size = self.state.process_index, self.state.num_processes
        windows = batches(documents, _SHARE * size)
        while window := broadcast_object_list([[] if rank else next(windows, [])])[0]:
            # Dealing them out by length gives each process about the same work.
            share = sorted(range(len(window)), key=lambda index: len(window[index]))[rank::size]
            results = list(self.pipeline._stream(task, (window[index] for index in share), options, tally))
            gathered = dict(gather_object(list(zip(share, results, strict=True))))
            if rank == 0:
                yield from (gathered[index] for index in range(len(window)))
        for other in gather_object([tally])[1:]:
            tally.update(other)


def _device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, RuntimeError):
        raise ValueError(f"There is no device {name!r} here. Leave out --device, or use --device cpu.") from None
