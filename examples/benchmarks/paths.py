"""The ways of ordering, and of training, that the benchmarks compare. Each is built in a process of its own."""

import itertools
import os
import resource
import sys
from dataclasses import dataclass

import torch
from transformers import AutoModel, AutoTokenizer

from modeling_berson import (
    BersonForSentenceOrdering,
    BersonProcessor,
    DataCollatorForSentenceOrdering,
    SentenceOrderingPipeline,
)
from modeling_berson.hardware import fastest_dtype, keep_freed_memory

DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@dataclass(frozen=True)
class Spec:
    """`source` is a checkpoint or, if there is a `preset`, a backbone to put under untrained layers."""

    name: str
    source: str
    preset: str | None = None
    max_sentence_length: int = 40
    dtype: str = "auto"
    backend: str = "torch"
    trains: bool = False

    def build(self):
        return PlainPath(self) if self.preset == "plain" else TunedPath(self)


class PlainPath:
    """A stock fp32 backbone over all pairs of one document, padded to the longest. It is spared all other layers."""

    number_type = "float32"

    def __init__(self, spec):
        self.spec = spec
        self.tokenizer = AutoTokenizer.from_pretrained(spec.source)
        self.backbone = AutoModel.from_pretrained(spec.source, dtype=torch.float32).to(DEVICE).train(spec.trains)
        self.optimizer = torch.optim.AdamW(self.backbone.parameters(), lr=1e-6, fused=True)

    def pairs(self, document):
        tokenizer = self.tokenizer
        cut = tokenizer(document, add_special_tokens=False, truncation=True, max_length=self.spec.max_sentence_length)
        pairs = [
            {
                "input_ids": [tokenizer.cls_token_id, *first, tokenizer.sep_token_id, *second, tokenizer.sep_token_id],
                "token_type_ids": [0] * (len(first) + 2) + [1] * (len(second) + 1),
            }
            for first, second in itertools.permutations(cut.input_ids, 2)
        ]
        return tokenizer.pad(pairs, return_tensors="pt").to(DEVICE)

    def run(self, documents):
        for document in documents:
            with torch.set_grad_enabled(self.spec.trains):
                total = self.backbone(**self.pairs(document)).last_hidden_state[:, 0].square().mean()
            if self.spec.trains:
                step(total, self.optimizer)

    def operations(self, documents):
        tokens = sum(self.pairs(document).input_ids.numel() for document in documents)
        return product_operations(self.backbone.config, tokens * self.backbone.config.num_hidden_layers, self.spec)


class TunedPath:
    """The pipeline from text to result, or a training step as `berson train` takes it."""

    def __init__(self, spec):
        self.spec = spec
        if spec.preset:
            self.model = BersonForSentenceOrdering.from_encoder_pretrained(
                spec.source, spec.preset, max_sentence_length=spec.max_sentence_length
            )
        else:
            self.model = BersonForSentenceOrdering.from_pretrained(spec.source)
        tokenizer = AutoTokenizer.from_pretrained(spec.source)
        self.processor = BersonProcessor(tokenizer, self.model.config)
        if spec.trains:
            keep_freed_memory()
            self.dtype = fastest_dtype(DEVICE)
            self.optimizer = torch.optim.AdamW(self.model.to(DEVICE).train().parameters(), lr=1e-6, fused=True)
        else:
            self.orderer = SentenceOrderingPipeline(self.model, tokenizer, dtype=spec.dtype, backend=spec.backend)
            self.dtype = self.orderer.dtype
        self.number_type = "int8" if spec.backend == "int8" else str(self.dtype).removeprefix("torch.")

    def run(self, documents):
        if not self.spec.trains:
            self.orderer(documents)
            return
        for document in documents:
            batch = DataCollatorForSentenceOrdering(self.processor)([document]).to(DEVICE)
            with torch.autocast(DEVICE.type, self.dtype, enabled=self.dtype != torch.float32):
                loss = self.model(**batch).loss
            step(loss, self.optimizer)

    def operations(self, documents):
        config, lengths = self.model.config, self.processor(documents)["attention_mask"].sum(-1)
        tokens, counts = lengths.sum(1), (lengths > 0).sum(1)
        shared, layers = config.shared_layers or 0, config.encoder_config.num_hidden_layers
        if config.sentence_encoder_type == "joint":
            token_layers = tokens * layers
        else:
            partners = (counts - 1).clamp(max=config.max_partners or counts.max())
            paired = partners * (2 * tokens - counts) / (2 if config.pair_directions == "one" else 1)
            token_layers = 2 * tokens * shared + paired * (layers - shared)
        return product_operations(config.encoder_config, int(token_layers.sum()), self.spec)


def step(loss, optimizer):
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def product_operations(config, token_layers, spec):
    """Operations in the backbone's weight products. Attention's own, and any recomputation, are not credited."""
    width = config.hidden_size
    inner = getattr(config, "intermediate_size", 4 * width)
    return token_layers * 2 * (4 * width * width + 2 * width * inner) * (3 if spec.trains else 1)


def quiet_workers():
    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_DISABLE_PROGRESS_BARS="1")


def synchronize():
    if DEVICE.type != "cpu":
        torch.accelerator.synchronize()


def peak_gigabytes():
    if DEVICE.type != "cpu":
        return torch.accelerator.max_memory_allocated() / 1e9
    return gigabytes(resource.getrusage(resource.RUSAGE_SELF))


def gigabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
