"""What `order` and `evaluate` share: the model's flags, and its work spread over several processes."""

import argparse
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object
from tqdm.auto import tqdm
from transformers.utils import logging

from ..batching import batches
from ..inference import BACKENDS
from ..loading import load_tokenizer
from ..modeling import BersonForSentenceOrdering
from ..pipelines import SentenceOrderingPipeline

# Documents a process between two exchanges of results.
_SHARE = 32


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text}")
    return int(text)


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a checkpoint's folder or Hub id")
    parser.add_argument("--revision", help="a branch, tag or commit of a model on the Hub")
    parser.add_argument("--num-beams", type=count, default=16, help="the width of the search (default: 16)")
    parser.add_argument("--batch-size", type=count, help="documents in a batch (default: by their lengths)")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--dtype", default="auto", choices=["auto", "float32", "bfloat16", "float16"])
    parser.add_argument("--backend", default="torch", choices=BACKENDS, help="what runs the backbone")


class Orderer:
    """The pipeline on this process's device. Every process must call it, and the main one gets the results."""

    def __init__(self, flags: argparse.Namespace) -> None:
        device = _device(flags.device)
        self.state = PartialState(cpu=device.type == "cpu")
        if self.state.num_processes > 1:
            device = self.state.device
        logging.disable_progress_bar()
        model = BersonForSentenceOrdering.from_pretrained(flags.model, revision=flags.revision)
        self.pipeline = SentenceOrderingPipeline(
            model,
            load_tokenizer(flags.model, revision=flags.revision),
            device=device,
            dtype=flags.dtype,
            backend=flags.backend,
            num_beams=flags.num_beams,
            batch_size=flags.batch_size,
        )

    def __call__(self, records: Iterable[Any], **options: Any) -> Iterator[Any]:
        """A result for each record, in input order. Only the main process reads `records`."""
        order = self._sharded if self.state.num_processes > 1 else self.pipeline
        total = len(records) if isinstance(records, list) else None
        # `None` hides the bar unless standard error is a terminal.
        hidden = None if self.state.is_main_process else True
        yield from tqdm(order(iter(records), **options), total=total, unit="document", delay=2, disable=hidden)

    def _sharded(self, records: Iterator[Any], **options: Any) -> Iterator[Any]:
        rank, size = self.state.process_index, self.state.num_processes
        windows = batches(records, _SHARE * size)
        while window := broadcast_object_list([[] if rank else next(windows, [])])[0]:
            # Dealing them out by length gives each process about the same work.
            share = sorted(range(len(window)), key=lambda index: len(window[index]["sentences"]))[rank::size]
            results = self.pipeline((window[index] for index in share), **options)
            gathered = dict(gather_object(list(zip(share, results, strict=True))))
            if rank == 0:
                yield from (gathered[index] for index in range(len(window)))


def _device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, RuntimeError):
        raise ValueError(f"There is no device {name!r} here. Leave out --device, or use --device cpu.") from None
